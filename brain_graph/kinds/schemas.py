"""Reads a kind's JSON schema: what a reference stands for, and which shapes a field may take."""

from typing import Any

from brain_graph.language.fields import enum_word

Schema = dict[str, Any]


def resolved(shape: Schema, schema: Schema) -> Schema:
    """Return the definition in `schema` that `shape` refers to, or else `shape` itself."""
    known: dict[str, Schema] = schema.get("$defs", {})
    return known.get(shape.get("$ref", "").rpartition("/")[2], shape)


def with_fields_on_top(schema: Schema) -> Schema:
    """A class's JSON schema with its `properties`. One that nests itself has only a reference."""
    return {"$defs": schema["$defs"], **resolved(schema, schema)} if "$ref" in schema else schema


def shapes_of(field: Schema, schema: Schema) -> list[Schema]:
    """List the shapes of which a field's value must fit one."""
    return [resolved(shape, schema) for shape in field.get("anyOf", [field])]


def respelled(value: Any, field: Schema, schema: Schema) -> Any:
    """Spell a value as the field wants it, if the field has one shape beside null."""
    shapes = [shape for shape in shapes_of(field, schema) if shape.get("type") != "null"]
    if value is None or len(shapes) != 1:
        return value
    [shape] = shapes
    if shape.get("type") == "array":
        items = value if isinstance(value, list) else [value]
        return [respelled(item, shape.get("items") or {}, schema) for item in items]
    if isinstance(value, dict):
        known = shape.get("properties", {})
        return {name: respelled(each, known.get(name, {}), schema) for name, each in value.items()}
    alike = [
        each for each in shape.get("enum", ()) if enum_word(str(each)) == enum_word(str(value))
    ]
    if len(alike) == 1:
        return alike[0]
    return str(value) if shape.get("type") == "string" and type(value) in (int, float) else value
