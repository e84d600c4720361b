import pytest


@pytest.fixture
def file(tmp_path):
    """Write text to a file and give its path."""

    def write(text, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write
