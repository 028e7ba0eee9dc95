import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';

import type { Host } from '../state/backend';
import type { Workbench } from '../state/workbench';
import { Icon, IconButton, More, Status } from './controls';
import { FEW_HOSTS, filterHosts, groupHosts, MOST_ROWS, sharedEntries } from './hostGroups';
import { counted, formatCount } from './report/units';

export function HostList({ workbench }: { workbench: Workbench }) {
  const [typed, setTyped] = useState('');
  const [openRole, setOpenRole] = useState<string>();
  const { capturable } = workbench;
  const many = capturable.length > FEW_HOSTS;
  const query = many ? typed.trim() : '';
  const { matching, groups, shared } = useMemo(() => {
    const matching = filterHosts(capturable, query);
    return { matching, groups: groupHosts(matching, openRole), shared: sharedEntries(capturable) };
  }, [workbench.state.hosts, query, openRole]);
  const chosen = new Set(workbench.chosen);

  const box = (hosts: Host[], label: string) => {
    const count = hosts.filter(host => chosen.has(host.name)).length;
    return (
      <input
        type="checkbox"
        aria-label={label}
        checked={count === hosts.length}
        indeterminate={count > 0 && count < hosts.length}
        onChange={() => workbench.check(hosts, count < hosts.length)}
      />
    );
  };
  const row = (host: Host) => (
    <Row key={host.name} host={host} box={box([host], host.name)}>
      {host.entry && !shared.has(host.entry) && (
        <RemoveButton workbench={workbench} entry={host.entry} name={host.name} />
      )}
    </Row>
  );
  const all = query ? `${formatCount(matching.length)} matching` : 'All hosts';
  const reachable = capturable.filter(host => host.status === 'ok').length;

  return (
    <>
      {many && (
        <input
          type="text"
          aria-label="Filter hosts"
          placeholder="Filter by name, role or status"
          spellcheck={false}
          value={typed}
          onInput={event => setTyped(event.currentTarget.value)}
        />
      )}
      {query && !matching.length && <p class="jprof-hint">No host matches.</p>}
      {matching.length > (query ? 0 : 1) && (
        <div class="jprof-all-hosts">
          <label class="jprof-row">
            {box(matching, all)}
            {all}
          </label>
          {query ? (
            <button class="jprof-button" onClick={() => workbench.checkOnly(matching.map(host => host.name))}>
              Only these
            </button>
          ) : (
            <span class="jprof-detail">
              {formatCount(reachable)} of {formatCount(capturable.length)} reachable
            </span>
          )}
        </div>
      )}
      <ul class="jprof-list jprof-scrolls">
        {!many && capturable.map(row)}
        {many &&
          groups.slice(0, MOST_ROWS).flatMap(({ role, hosts, failing, rows }) => {
            const open = groups.length === 1 || role === openRole;
            return [
              groups.length > 1 && (
                <li key={`role ${role}`} class="jprof-role">
                  {box(hosts, `All of ${role || 'no role'}`)}
                  <button aria-expanded={open} onClick={() => setOpenRole(open ? undefined : role)}>
                    <Icon name="chevron" />
                    <strong class="jprof-line">{role || 'No role'}</strong>
                    <span class="jprof-detail">{formatCount(hosts.length)}</span>
                  </button>
                  {failing > 0 && <Status status="error" text={`${formatCount(failing)} failing`} />}
                </li>
              ),
              ...rows.map(row),
              open && (
                <More
                  key={`more ${role}`}
                  count={hosts.length - rows.length}
                  rest="more. Filter to find them."
                />
              )
            ];
          })}
        <More count={groups.length - MOST_ROWS} rest="more roles. Filter to find them." />
      </ul>
      <ul class="jprof-list jprof-scrolls">
        {[...shared].map(([entry, { length }]) => (
          <li key={entry} class="jprof-row jprof-detail">
            <span class="jprof-grow jprof-line" title={entry}>
              {entry}
            </span>
            {counted(length, 'host')}
            <RemoveButton
              workbench={workbench}
              entry={entry}
              name={`${entry} and its ${counted(length, 'host')}`}
            />
          </li>
        ))}
      </ul>
    </>
  );
}

function Row({ host, box, children }: { host: Host; box: ComponentChildren; children: ComponentChildren }) {
  return (
    <li class="jprof-host">
      <label title={`${host.name}\n${host.address}\nSource: ${host.entry ?? host.source}`}>
        {box}
        <span class="jprof-grow">
          <span class="jprof-line">{host.name}</span>
          <span class="jprof-row">
            <Status status={host.status === 'ok' ? 'reachable' : host.status} />
            {host.address !== host.name && <span class="jprof-line jprof-detail">· {host.address}</span>}
          </span>
        </span>
      </label>
      {children}
      {host.status !== 'ok' && <p class="jprof-message">{host.message}</p>}
    </li>
  );
}

export function RemoveButton({
  workbench,
  entry,
  name
}: {
  workbench: Workbench;
  entry: string;
  name: string;
}) {
  return <IconButton icon="close" label={`Remove ${name}`} onClick={() => workbench.removeHost(entry)} />;
}
