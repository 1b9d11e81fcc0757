"""The extension as one file, for those who use Sendonce without its source."""

from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

# A wheel carries a copy inside the package. In a checkout it is at the top.
_PACKAGED = Path(__file__).with_name("extension_files")
DIRECTORY = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "extension"


def zipped() -> bytes:
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(DIRECTORY.iterdir()):
            archive.write(file, file.name)
    return content.getvalue()
