import js from '@eslint/js';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['lib/'] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    // These also run in the ipywidget, where Lab's packages do not exist.
    files: ['src/views/**', 'src/state/**', 'src/widget/**'],
    rules: {
      'no-restricted-imports': ['error', { patterns: ['@jupyterlab/*', '**/lab/*'] }]
    }
  }
];
