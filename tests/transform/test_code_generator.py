import pytest

from migrate.transform import EditFailedError
from tests.transform.helpers import edit_bytes, replace_schedule


@pytest.mark.parametrize(
    ("quote", "new", "expected"),
    [
        ("'", '"a"', "'a'"),
        ("'", '"it\'s"', '"it\'s"'),
        ('"', "'it\\'s \"so\"\\n'", "'it\\'s \"so\"\\n'"),
        ('"', "r'\\d'", '"\\\\d"'),
        ('"', "'__Dataset__'", '"__Dataset__"'),
        ('"', "f'{a[\"k\"]!r:>{w}}/{{x}}'", "f\"{a['k']!r:>{w}}/{{x}}\""),
        ("'", "f\"{a['k']}\"", "f'{a[\"k\"]}'"),
    ],
)
def test_strings_use_the_quotes_of_the_file(quote, new, expected):
    result = edit_bytes(f'"""Doc."""\n{quote}s{quote}\nx\n'.encode(), replace_schedule("x", new))
    assert result.decode().splitlines()[-1] == expected


def test_characters_outside_the_encoding_are_escaped():
    data = "# coding: latin-1\n['é', x]\n".encode("latin-1")
    assert edit_bytes(data, replace_schedule("x", "'ü日'")) == data.replace(b"x", b"'\xfc\\u65e5'")
    with pytest.raises(EditFailedError, match="encoding"):
        edit_bytes(data, replace_schedule("x", "日"))
