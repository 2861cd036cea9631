import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// A layer may import only from the layers before it.
const LAYERS = ['protocol', 'runtime', 'agent', 'actors', 'benchmarks', 'app'];

const layerRules = LAYERS.slice(0, -1).map((layer, index) => ({
  files: [`${layer}/**/*.ts`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: LAYERS.slice(index + 1).map((later) => ({
          regex: `^(\\.\\./)+${later}/`,
          message: `${layer}/ must know nothing of ${later}/.`,
        })),
      },
    ],
    'no-restricted-properties': [
      'error',
      { object: 'process', property: 'env', message: 'Only app/ reads the environment.' },
    ],
    'no-console': 'error',
  },
}));

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', curly: ['error', 'multi-line'] },
  },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  layerRules,
  {
    files: ['test/**/*.test.js'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'Program:not(:has(CallExpression[callee.property.name="run"]))',
          message: 'Without test.run(), uvu passes this file and runs none of it.',
        },
      ],
    },
  },
);
