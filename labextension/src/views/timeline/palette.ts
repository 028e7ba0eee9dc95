/** The theme's colours, resolved for a canvas. */
type Rgb = [number, number, number];

export const LEGEND = new Map([
  ['input', 'Input'],
  ['compute', 'Compute'],
  ['communication', 'Communication'],
  ['waiting', 'Waiting'],
  ['compile', 'Compile'],
  ['copy', 'Copy'],
  ['dispatch', 'Dispatch'],
  ['host', 'Untraced'],
  ['plumbing', 'Other']
]);

export class Palette {
  readonly text: string;
  readonly soft: string;
  readonly rule: string;
  readonly raised: string;
  readonly surface: string;
  readonly accent: string;
  readonly font: string;
  private readonly parts = new Map<string, { fill: string; ink: string }>();

  constructor(element: Element) {
    const style = getComputedStyle(element);
    const pixel = document.createElement('canvas').getContext('2d', { willReadFrequently: true })!;
    const resolve = (name: string): Rgb => {
      for (const colour of [style.getPropertyValue('--jprof-surface'), style.getPropertyValue(name)]) {
        pixel.fillStyle = colour;
        pixel.fillRect(0, 0, 1, 1);
      }
      return [...pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)] as Rgb;
    };
    const colour = (name: string) => `rgb(${resolve(name)})`;
    this.text = colour('--jprof-text');
    this.soft = colour('--jprof-text-soft');
    this.rule = colour('--jprof-rule');
    this.raised = colour('--jprof-raised');
    this.surface = colour('--jprof-surface');
    this.accent = colour('--jprof-accent');
    this.font = `11px ${style.fontFamily}`;
    for (const part of LEGEND.keys()) {
      const fill = resolve(`--jpp-part-${part}`);
      this.parts.set(part, { fill: `rgb(${fill})`, ink: luminance(fill) > 0.22 ? '#111' : '#fff' });
    }
  }

  of(part: string): { fill: string; ink: string } {
    return this.parts.get(part) ?? this.parts.get('plumbing')!;
  }
}

function luminance(colour: Rgb): number {
  const [red, green, blue] = colour.map(channel => (channel / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
