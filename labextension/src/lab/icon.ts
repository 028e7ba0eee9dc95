import { LabIcon } from '@jupyterlab/ui-components';

export const profilerIcon = new LabIcon({
  name: 'jupyter-profiler:icon',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3 jp-icon-selectable" fill="#616161" d="M2 3h20v4.5H2zM2 9.75h11v4.5H2zM15 9.75h7v4.5h-7zM5 16.5h6V21H5zM15 16.5h3.5V21H15z"/>
  </svg>`
});
