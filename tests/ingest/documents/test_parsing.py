import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolpath import SourceError
from toolpath.cli.planning import read_sequence
from toolpath_ingest.documents.parsing import parse, read_records


@pytest.mark.parametrize(
    ("text", "where", "line"),
    [
        ('{"a": 1,\n"b" 2,\n"c": 3}', "api", 2),
        ('{"a": 1 2, "b": tru, "long": 1}', "api", 1),
        ('// a note\n{"a": 1,\n"b" 2, "long": 1}', "api", 3),
        ('"a": 1,\n"b": {"c": 2}\n}', "api", 1),
        ('x{"a": 1,\n"b": {"c": 2}\n}', "api.json", 1),
    ],
)
def test_broken_json_is_called_json(text, where, line):
    with pytest.raises(SourceError, match=f"is not valid JSON: .* at line {line}"):
        parse(text.encode(), where)


@pytest.mark.parametrize("text", ["{a: [1]}", "{'a': [1]}", '/* x */ {"a": [1, /* y */], // z\n}', '"a": [1]'])
def test_flow_yaml_and_json_with_comments_are_read(text):
    assert parse(text.encode(), "api.json") == {"a": [1]}


@given(st.lists(st.text('/*,]}"\\ a\n'), min_size=1))
def test_what_looks_like_a_comment_inside_a_string_stays(texts):
    assert parse(f"// note\n{json.dumps(texts)[:-1]},]".encode(), "it") == texts


@pytest.mark.parametrize("broken", ['{"a" 1, "long": 2}', '{"a": "b'])
@pytest.mark.parametrize("line", [1, 3])
def test_an_error_in_json_lines_names_one_line(tmp_path, broken, line):
    lines = ['{"a": 1}'] * 4
    lines[line - 1] = broken
    (path := tmp_path / "cases.jsonl").write_text("\n".join(lines))
    with pytest.raises(SourceError) as raised:
        read_records(path)
    assert re.findall(r"[Ll]ine (\d+)", str(raised.value)) == [str(line)]


def test_a_comment_line_may_stand_among_records_and_above_calls(tmp_path):
    (tmp_path / "cases.jsonl").write_text('// exported\n{"a": 1}\n# later\n{"a": 2}\n')
    assert read_records(tmp_path / "cases.jsonl") == [{"a": 1}, {"a": 2}]
    (tmp_path / "calls.json").write_text('// exported\n[{"name": "a"}, {"name": "b"}]')
    assert read_sequence(str(tmp_path / "calls.json")) == [{"name": "a"}, {"name": "b"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a:\n\tb: 1\nc: 2\n", "tabs"), ("a:\xa01\nb: 2\nc: 3\n", "no-break"), ("```yaml\na: 1\n```\n", "fence")],
)
def test_broken_yaml_is_refused_with_its_likely_cause(text, cause):
    with pytest.raises(SourceError, match=cause):
        parse(text.encode(), "api.yaml")


def test_json_in_a_code_fence_is_refused_with_that_cause():
    with pytest.raises(SourceError, match="fence"):
        parse('```json\n{"a": 1}\n```', "api.json")


def test_yaml_keys_are_text_and_own_keys_win_over_merged_ones():
    text = "base: &base {a: 1, b: 2}\nown: {a: 0, <<: *base, 200: no, 1.10: ~}"
    assert parse(text, "it")["own"] == {"a": 0, "b": 2, "200": "no", "1.10": None}


def test_aliases_cannot_nest_a_value_past_the_limit():
    text = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(130))
    with pytest.raises(SourceError, match="nested deeper"):
        parse(text, "it")
