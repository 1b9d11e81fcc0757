-- For the metrics. These run as the owner, and return only times and counts.

CREATE OR REPLACE FUNCTION operations_longest_due() RETURNS timestamptz
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT min((SELECT min(due_at) FROM ledger_job WHERE lane_id = due.lane)) FROM ledger_due_lanes() due);
END
$$;

CREATE OR REPLACE FUNCTION operations_outcomes(first_id uuid)
RETURNS TABLE (provider text, result text, outcomes bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT coalesce(a.provider, 'none')::text, o.result::text, count(*)
    FROM ledger_outcome o JOIN ledger_intent i ON i.id = o.intent_id
        LEFT JOIN providers_account a ON a.lane_id = i.lane_id
    WHERE o.id >= first_id AND o.source IN ('provider', 'replay', 'recovery')
    GROUP BY 1, 2
$$;
