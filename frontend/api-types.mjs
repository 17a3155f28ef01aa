// Writes src/api/schema.ts from the API's schema. The file is not committed, and every type check
// writes it afresh, so it cannot go stale.
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";

const here = import.meta.dirname;
const python = process.env.PYTHON ?? `${here}/../.venv/bin/python`;
const printSchema = `
import importlib, json, pkgutil, pydantic, typing_extensions, tapewalk.schema
from tapewalk.jobs.requests import ProgramRequest, TraceRequest
types = {ProgramRequest, TraceRequest}
for found in pkgutil.iter_modules(tapewalk.schema.__path__, "tapewalk.schema."):
    members = vars(importlib.import_module(found.name)).values()
    types.update(filter(typing_extensions.is_typeddict, members))
schema = pydantic.TypeAdapter(tuple[*types]).json_schema(ref_template="#/components/schemas/{model}")
print(json.dumps({"openapi": "3.1.0", "components": {"schemas": schema["$defs"]}}))
`;
const schema = JSON.parse(execFileSync(python, ["-c", printSchema], { encoding: "utf8" }));
const types = await openapiTS(schema, { defaultNonNullable: false });
await writeFile(`${here}/src/api/schema.ts`, astToString(types));
