import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { ABCWidgetFactory, DocumentWidget, TextModelFactory } from '@jupyterlab/docregistry';
import type { DocumentRegistry, IDocumentWidget } from '@jupyterlab/docregistry';
import type { Contents } from '@jupyterlab/services';

import { httpBackend, type HttpBackend } from '../backends/http';
import { profilerIcon } from './icon';
import { RunReport, ViewTab } from './tabs';

const TRACE = 'jupyter-profiler-trace';
const FACTORY = 'Profiler';

/** Without a format, Lab asks the server about the file but not for it. */
class UnreadModelFactory extends TextModelFactory {
  get name(): string {
    return TRACE;
  }

  get fileFormat(): Contents.FileFormat {
    return null;
  }
}

class TraceFactory extends ABCWidgetFactory<IDocumentWidget> {
  constructor(private backend: HttpBackend) {
    // Any JSON file is offered under "Open With", since people name Chrome traces anything.
    super({
      name: FACTORY,
      modelName: TRACE,
      fileTypes: [TRACE, 'json'],
      defaultFor: [TRACE],
      readOnly: true
    });
  }

  protected createNewWidget(context: DocumentRegistry.Context): IDocumentWidget {
    // The model is empty, so saving it would wipe the trace; and Lab's checkpoint would copy it.
    context.model.readOnly = true;
    context.save = async () => undefined;
    context.saveAs = async () => false;
    context.listCheckpoints = async () => [];
    context.createCheckpoint = async () => ({ id: '', last_modified: '' });

    const content = new ViewTab(() => (
      <RunReport key={context.localPath} backend={this.backend} source={{ path: context.localPath }} />
    ));
    context.pathChanged.connect(() => content.update(), content);
    const widget = new DocumentWidget({ content, context });
    widget.toolbar.hide();
    return widget;
  }
}

export const filesPlugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-profiler:files',
  description: "Opens a trace file's report from the file browser.",
  autoStart: true,
  optional: [ILayoutRestorer],
  activate(app: JupyterFrontEnd, restorer: ILayoutRestorer | null) {
    const factory = new TraceFactory(httpBackend(app.serviceManager.serverSettings));
    const tracker = new WidgetTracker<IDocumentWidget>({ namespace: 'jupyter-profiler-files' });
    app.docRegistry.addFileType({
      name: TRACE,
      displayName: 'Profiler trace',
      extensions: ['.xplane.pb', '.trace.json', '.trace.json.gz', '.paddle_trace.json'],
      icon: profilerIcon
    });
    app.docRegistry.addModelFactory(new UnreadModelFactory(false));
    app.docRegistry.addWidgetFactory(factory);
    factory.widgetCreated.connect((_, widget) => {
      void tracker.add(widget);
      widget.context.pathChanged.connect(() => void tracker.save(widget));
    });
    void restorer?.restore(tracker, {
      command: 'docmanager:open',
      args: widget => ({ path: widget.context.path, factory: FACTORY }),
      name: widget => widget.context.path
    });
  }
};
