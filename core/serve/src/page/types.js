// These are the shapes of the server's replies, for the type checker. No browser loads this file.

/** @typedef {import("./dom.js").Column} Column */

/**
 * @typedef {{ name: string, kind: string, tag: string | null, hash: string }} Output
 * @typedef {{ node: string, operator: string, needs: string[], state: string, share: number | null,
 *   seconds: number | null, reason: string | null, up_to_date: boolean, settings: string,
 *   outputs: Output[] }} StudyNode
 * @typedef {{ name: string, control: string, options?: unknown[], default: unknown, value: unknown }} Param
 * @typedef {{ version: number, title: string, running: boolean, run: string | null, out_of_date: string[],
 *   mistakes: { rendered: string }[], nodes: StudyNode[], params: Param[], set: string[] }} State
 */

/**
 * @typedef {Column & { range: [number, number] | null, choices: string[], example: unknown }} Field
 * @typedef {{ setting: string, label: string, initial: unknown }} Question
 * @typedef {{ name: string, label: string, subject: string, view: string, questions: Question[] }} Action
 * @typedef {{ fields: Field[], models: { model: string, outputs: Column[] }[], actions: Action[] }} Form
 */

/**
 * @typedef {Column & { value: number | string | null, lower: number | null, upper: number | null }} Predicted
 * @typedef {{ model: string, up_to_date: boolean, error?: string, outputs?: Predicted[], outside?: boolean,
 *   beyond?: string[], coverage?: number | null, reason?: string | null,
 *   classes?: { name: string, value: number | null }[] }} Prediction
 * @typedef {{ columns: Column[], cells: string[][], values: any[],
 *   inputs: Record<string, unknown> }} ActionResult
 * @typedef {{ columns: Column[], rows: any[][], cells: string[][], positions: number[], total: number,
 *   annotations: any }} TablePage
 */

export {};
