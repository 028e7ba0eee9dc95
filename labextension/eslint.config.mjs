import js from '@eslint/js';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['lib/'] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    // These also run in the ipywidget or the HTML report, where Lab's packages do not exist.
    files: ['src/views/**', 'src/state/**', 'src/widget/**', 'src/page/**'],
    rules: {
      'no-restricted-imports': ['error', { patterns: ['@jupyterlab/*', '**/lab/*'] }]
    }
  }
];
