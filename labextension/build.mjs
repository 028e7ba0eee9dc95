// Builds the prebuilt Lab extension, the ipywidget's bundle and the HTML report's into the Python package.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import process from 'node:process';
import { build } from 'esbuild';

const PACKAGE = '../jupyter_profiler';

const license = name => `/*! ${name}\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}*/`;
const common = { bundle: true, format: 'esm', target: 'es2022', logLevel: 'warning' };

/** Both builders write under lib/, so that a running Lab never serves half a build. */
function publish(name) {
  if (existsSync(`${PACKAGE}/${name}`)) {
    renameSync(`${PACKAGE}/${name}`, `lib/previous-${name}`);
  }
  renameSync(`lib/${name}`, `${PACKAGE}/${name}`);
}

rmSync('lib', { recursive: true, force: true });
await build({
  ...common,
  entryPoints: { panel: 'src/widget/index.tsx', page: 'src/page/index.tsx' },
  outdir: 'lib/static',
  minify: true,
  banner: { js: `${license('preact')}\n/*! Lumino, (c) Project Jupyter Contributors, BSD-3-Clause */` }
});
await build({
  ...common,
  entryPoints: { index: 'src/lab/index.ts' },
  outdir: 'lib',
  external: ['@jupyterlab/*', '@lumino/*'],
  banner: { js: license('preact') }
});
// This is what `jupyter-builder build` runs; calling it directly needs no Python on the PATH.
execFileSync(
  process.execPath,
  [
    'node_modules/@jupyter/builder/lib/build-labextension.js',
    '--core-package-file',
    `${process.cwd()}/node_modules/@jupyterlab/core-meta/core.package.json`,
    process.cwd()
  ],
  { stdio: 'inherit' }
);
publish('static');
publish('labextension');
