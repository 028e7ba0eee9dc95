import type { Finding } from '../../state/results';
import { formatShare } from './units';

const TITLES = new Map([
  ['input_bound', 'Input bound'],
  ['recompilation', 'Recompilation'],
  ['straggler', 'Straggler'],
  ['communication', 'Communication'],
  ['host_gap', 'Host gap'],
  ['small_ops', 'Many small ops'],
  ['transfer', 'Transfers'],
  ['memory_growth', 'Memory growth']
]);

interface Props {
  findings: Finding[];
  /** Text that is on the page already; a message inside it is not repeated. */
  told?: string;
  /** What a finding's share is a share of. */
  whole?: string;
  fixed?: boolean;
  onShow?: (finding: Finding) => void;
}

export function Findings({ findings, told = '', whole = 'step', fixed, onShow }: Props) {
  return (
    <ol class="jprof-list jprof-findings" aria-label="Findings">
      {findings.map((finding, rank) => (
        <li key={rank} class="jprof-finding" data-fixed={fixed}>
          <header>
            <h4>{TITLES.get(finding.kind) ?? finding.kind}</h4>
            {finding.host && <span class="jprof-chip jprof-line">{finding.host}</span>}
            <span class="jprof-detail jprof-grow">
              {finding.share > 0 && `${formatShare(finding.share)} of the ${whole}`}
            </span>
            {onShow && (
              <button class="jprof-button" title="Zoom the timeline to it" onClick={() => onShow(finding)}>
                Show me
              </button>
            )}
          </header>
          {!told.includes(finding.message) && <p>{finding.message}</p>}
          {!fixed && (
            <p class="jprof-fix">
              <strong>Fix</strong>
              <span>{finding.advice}</span>
            </p>
          )}
        </li>
      ))}
    </ol>
  );
}
