import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error", "no-eval": "error" } },
  {
    files: ["http/ui/**/*.js"],
    languageOptions: { globals: { ...globals.browser, CodeMirror: "readonly", Chart: "readonly", L: "readonly", d3: "readonly" } },
    rules: {
      "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property }))],
      "max-len": ["error", 140],
    },
  },
  { files: ["tests/ui/**/*.js", "bench/workbench/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
