import ast

import pytest

from tests.transform.helpers import build_context

STATEMENTS = [
    "del a, b[c]",
    "del (a, b)",
    "del a,",
    "with (a, b): c",
    "with (a): c",
    "with (a, b) as c, d as (e, f): g",
    "with (a as b, c,): d",
    "with (a, *b): c",
    "with (a for b in c): d",
    "class _(a, *b, k=c, **d): e",
    "_0(k=a, *b, **c)",
    "@a\nasync def _[T: _](p: b = c, /, q=d, *r: e, s=f, **t: g) -> h:\n  await i\n  yield from j",
    "lambda p=a, *, q=b: c",
    "a[b:c:d, *e], f[*g], h[(i, j)], k[l,], m[:]",
    "a if b else c, d < e < f, not g, (h := i)",
    "a or b or (c or d) and e and f or g",
    "{a: b, **c}, {**d for e in f}, [*g for h in i if j for k in l]",
    "try: a\nexcept* b as _: c\nelse: d\nfinally: e",
    "match a, b:\n  case [p, _m.Q(r=1)] if c: d",
    "type a[T] = b",
    "a: b = c; d += e; assert f, g; raise h from i",
    "for a, *b in c, d: e\nelse: f",
    "global _; import _.x as _; a; f'{_}'; t'{_}'; b.attribute",
]


@pytest.mark.parametrize("text", STATEMENTS)
def test_each_name_maps_to_the_libcst_name_with_its_text(text):
    """Names that start with `_` are not checked: most have no counterpart."""
    context = build_context(text)
    names = [node for node in ast.walk(context.source.tree) if isinstance(node, ast.Name) and node.id[0] != "_"]
    assert [context.index.find_cst_node(name).value for name in names] == [name.id for name in names]
