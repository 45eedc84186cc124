import zipfile

import pytest

from guardrail.files import Source, read_entries


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes, or a dict of parts as a zip archive."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for part, data in content.items():
                    archive.writestr(part, data)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Saves a file and gives its one entry."""

    def read(name, content, encoding=None):
        [entry] = read_entries(Source(save(name, content)), encoding)
        return entry

    return read
