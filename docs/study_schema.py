"""Print config/study.schema.json from the settings' classes. `make docs` runs it."""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema
from settings_reference import description

from pbdmt.experiments.discovery import Study


class AsWritten(GenerateJsonSchema):
    """A file may extend another, so no key is required, and `null` removes any."""

    def field_is_required(self, *arguments: object, **options: object) -> bool:
        return False

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result = super().model_schema(schema)
        for name, field in schema["cls"].model_fields.items():
            key = field.alias or name
            result["properties"][key] = _or_null(result["properties"][key]) | {
                "description": description(schema["cls"], name)
            }
        return result

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        values = self.generate_inner(schema.get("values_schema", core_schema.any_schema()))
        return {"type": "object", "additionalProperties": _or_null(values)}

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        """Such a function lets one word stand for a list of one, or a path for a whole file."""
        inner = self.generate_inner(schema["schema"])
        if schema["schema"]["type"] == "model-fields":  # that one only checks the keys
            return inner
        return {"anyOf": [inner, {"type": ["string", "integer"]}]}


def _or_null(schema: JsonSchemaValue) -> JsonSchemaValue:
    return {"anyOf": [schema, {"type": "null"}]}


if __name__ == "__main__":
    print(json.dumps(Study.model_json_schema(schema_generator=AsWritten), separators=(",", ":")))
