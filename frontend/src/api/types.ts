import type { components } from "./schema";

/** Every request and reply of the API, by its Python name: `Schemas["TraceReply"]`. */
export type Schemas = components["schemas"];

export type Span = Schemas["Span"];
export type Note = Schemas["Note"];
export type TapeNode = Schemas["Node"];
export type Step = Schemas["Step"];
export type Group = Schemas["Group"];
export type Example = Schemas["Example"];
export type TraceReply = Schemas["TraceReply"];
export type ProgramRequest = Schemas["ProgramRequest"];
export type Mode = NonNullable<ProgramRequest["mode"]>;
export type Fault = NonNullable<ProgramRequest["fault"]>;

/** A trace, or as much of one as there was when the program failed. */
export type Trace = Pick<TraceReply, "nodes" | "steps" | "svg"> & Partial<TraceReply>;

export type Real = number | "NaN" | "Infinity" | "-Infinity";
export type Scalar = Real | { re: Real; im: Real };
