import { render } from 'preact';

import { SavedView, unpack } from '../views/report/SavedView';
import './page.css';

const dark = matchMedia('(prefers-color-scheme: dark)');
const followTheme = () => void (document.body.dataset.jpThemeLight = String(!dark.matches));
dark.addEventListener('change', followTheme);
followTheme();

render(
  <SavedView saved={await unpack(document.getElementById('data')!.textContent)} />,
  document.querySelector('main')!
);
