"""Calendars. Each module has a `Calendar` that follows `events.Calendar`."""
