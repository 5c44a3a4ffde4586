"""The JSON Schema of our YAML says what the reader does."""

import json
import re

import jsonschema
import pytest
import yaml
from harness import SOURCE_DIR, real_dump

SCHEMA = json.loads((SOURCE_DIR / "topo/topology.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)

# For each mapping of the schema that has fixed keys, a file with KEY in such a mapping.
PLACES = {
    "": "KEY",
    "switch": "switches: {s: {KEY}}",
    "subnet": "subnets: {n: {from: ring, prefix: n-, KEY}}",
    "host": "hosts: {h: {KEY}}",
    "end-node": "routers: {r: {KEY}}",
    "port": "hosts: {h: {ports: [{KEY}]}}",
    "bytes": "hosts: {h: {description: {KEY}}}",
    "link": "switches: {a: {ports: 254}, b: {ports: 254}}\nlinks: [{mesh: a -- b, KEY}]",
    "sm": "sm: {KEY}",
    "partition": "partitions: {p: {pkey: 1, KEY}}",
    "override": "partitions: {p: {pkey: 1, overrides: [{KEY}]}}",
    "group": "partitions: {p: {pkey: 1, groups: [{mgid: 'ff12::1', KEY}]}}",
    "qos": "qos: {KEY}",
    "ethernet": "ethernet: {KEY}",
}


def definition(name):
    return SCHEMA["$defs"][name] if name else SCHEMA


def file_with(place, key, value):
    text = PLACES[place].replace("pkey: 1, ", "") if key == "pkey" else PLACES[place]
    # An LMC needs a LID.
    setting = f"{key}: {value}" + (", lid: 128" if key == "lmc" else "")
    return f"ibemu: 1\nfrom: single\n{text.replace('KEY', setting)}\n"


def refusal(ibemu, text):
    (ibemu.folder / "t.yaml").write_text(text)
    process = ibemu.start("topo", "convert", "t.yaml")
    _, message = process.communicate()
    return message if process.returncode else None


def schema_errors(text):
    """An editor sees YAML as JSON, whose keys are all strings."""
    document = json.loads(json.dumps(yaml.safe_load(text)))
    return [error.message for error in VALIDATOR.iter_errors(document)]


def test_the_schema_is_one_and_every_mapping_in_it_is_tested():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    fixed = {name for name, rule in SCHEMA["$defs"].items() if "properties" in rule}
    assert fixed | {""} == set(PLACES)
    assert json.dumps(SCHEMA).count('"properties"') == len(PLACES)


@pytest.mark.parametrize("place", PLACES)
def test_reader_and_schema_have_the_same_keys(ibemu, place):
    text = file_with(place, "zzzzzzzz", 1)
    offered = re.search(r"unknown key 'zzzzzzzz'; choose from (.*)", refusal(ibemu, text))
    assert set(offered[1].split(", ")) == set(definition(place)["properties"])
    assert schema_errors(text)


def trials(rule):
    """Values at and beyond the edges of `rule`."""
    rule = definition(rule["$ref"].split("/")[-1]) if "$ref" in rule else rule
    if "minimum" in rule:
        low, high = rule["minimum"], rule["maximum"]
        # The highest P_Key is that of the default partition.
        return [low - 1, hex(low), hex(high - (high == 0xFFFF)), hex(high + 1)]
    if rule.get("type") == "boolean":
        return ["true", "false", "maybe"]
    choices = rule.get("anyOf", [rule])[0].get("enum")
    return [*choices, 3] if choices else []


@pytest.mark.parametrize("place", PLACES)
def test_reader_and_schema_take_the_same_values(ibemu, place):
    for key, rule in definition(place)["properties"].items():
        for value in trials(rule):
            text = file_with(place, key, value)
            assert bool(refusal(ibemu, text)) == bool(schema_errors(text)), text


def test_the_examples_in_the_docs_are_valid_and_load(ibemu):
    pages = [SOURCE_DIR / "README.md", *SOURCE_DIR.glob("docs/*.md")]
    blocks = [b for p in pages for b in re.findall(r"```yaml\n(.*?)```", p.read_text(), re.S)]
    examples = [block for block in blocks if set(yaml.safe_load(block)) & set(SCHEMA["properties"])]
    assert len(examples) >= 6
    for example in examples:
        text = example if "ibemu: 1" in example else f"ibemu: 1\nfrom: fat-tree\n{example}"
        assert schema_errors(text) == [] and not refusal(ibemu, text), text
        assert schema_errors(ibemu("topo", "convert", "t.yaml").stdout) == []


@pytest.mark.parametrize("spec", ["fat-tree", "ring", "three-tier", "h100-10k", "xdr-144:mini"])
def test_what_we_write_of_a_generator_is_valid(ibemu, spec):
    assert schema_errors(ibemu("topo", "convert", spec).stdout) == []


@pytest.mark.parametrize(
    "name", ["mixed-ufm-lab-2021.topo", "manpage-2007.topo", "derived-router.topo"]
)
def test_what_we_write_of_a_real_fabric_is_valid(ibemu, name):
    conf = real_dump("bentwire.partitions.conf")
    (ibemu.folder / "t.yaml").write_text(f"ibemu: 1\nfrom: {real_dump(name)}\npartitions: {conf}\n")
    assert schema_errors(ibemu("topo", "convert", "t.yaml").stdout) == []
