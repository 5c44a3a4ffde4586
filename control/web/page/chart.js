// The server's layout of the fabric, with the look-ups that the page needs.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Rect */
/**
 * @typedef {object} Box one node, or several that are folded
 * @property {number} row
 * @property {string[]} members
 * @property {string[]} texts
 * @property {Rect} rect
 * @property {boolean} upright
 * @property {Rect} cells
 * @property {number} cell_pitch 0 if there is no room for cells
 */
/** @typedef {{boxes: number[], from: Point, control: Point, to: Point, label: Point?}} Bundle */
/** @typedef {{rect: Rect, label: string, pod: number}} Frame */
/** @typedef {{at: Point, lines: string[], of_cables: boolean}} Caption */
/**
 * @typedef {object} FabricNode
 * @property {string} name
 * @property {string} type
 * @property {string} description
 * @property {number} box
 * @property {number?} pod
 */
/** @typedef {{a: string, b: string, ethernet: boolean, subnet?: string, bundle: number?}} Cable */
/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {Box[]} boxes
 * @property {Bundle[]} bundles
 * @property {Frame[]} frames
 * @property {Caption[]} captions
 * @property {FabricNode[]} nodes
 * @property {Cable[]} cables
 */

/**
 * "h1" for "h1/ib0:1", and "leaf1" for "leaf1:3".
 * @param {string} port
 */
export const ownerOf = (port) => port.split(/[/:]/)[0];

/** @type {(cable: Cable, port: string) => string} */
export const peerOf = (cable, port) => (cable.a === port ? cable.b : cable.a);

/** @param {Rect} rect */
export const centreOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

export const naturally = new Intl.Collator("en", { numeric: true }).compare;

export class Chart {
  /**
   * @param {Layout} layout
   * @param {number?} openPod
   */
  constructor(layout, openPod) {
    this.layout = layout;
    this.openPod = openPod;
    this.nodes = new Map(layout.nodes.map((node) => [node.name, node]));
    this.podCount = layout.nodes.reduce((most, node) => Math.max(most, node.pod ?? 0), 0);
    /** Each node's cabled ports. */
    this.ports = new Map(layout.nodes.map((node) => [node.name, /** @type {string[]} */ ([])]));
    /**
     * By port.
     * @type {Map<string, Cable>}
     */
    this.cables = new Map();
    /**
     * Each line's cables.
     * @type {Cable[][]}
     */
    this.bundled = layout.bundles.map(() => []);

    for (const cable of layout.cables) {
      for (const port of [cable.a, cable.b]) {
        this.cables.set(port, cable);
        this.ports.get(ownerOf(port))?.push(port);
      }
      if (cable.bundle !== null) this.bundled[cable.bundle].push(cable);
    }
  }

  /** @param {string} name */
  portsOf(name) {
    return [...(this.ports.get(name) ?? [])].sort(naturally);
  }

  /**
   * A host's only port goes by the host's name.
   * @param {string} port
   */
  shortName(port) {
    const owner = ownerOf(port);

    return port.includes("/") && this.ports.get(owner)?.length === 1 ? owner : port;
  }

  /** @param {string} port */
  isEthernet(port) {
    return this.cables.get(port)?.ethernet ?? false;
  }

  /** @param {string} name */
  boxOf(name) {
    const node = this.nodes.get(name);

    return node && this.layout.boxes[node.box];
  }

  /**
   * Where a node is drawn: its box, or its cell in a folded one.
   * @param {string} name
   */
  rectOf(name) {
    const box = this.boxOf(name);

    return box?.cell_pitch ? cellOf(box, box.members.indexOf(name)) : box?.rect;
  }

  /** @param {string} port */
  bundleAt(port) {
    const index = this.cables.get(port)?.bundle ?? null;

    return index === null ? undefined : this.layout.bundles[index];
  }
}

/** @type {(box: Box, index: number) => Rect} */
export function cellOf({ cells, cell_pitch: pitch }, index) {
  const across = Math.round(cells.width / pitch);
  const size = pitch - (pitch < 6 ? 1 : 2);
  const [column, line] = [index % across, Math.floor(index / across)];

  return {
    x: cells.x + column * pitch + 1,
    y: cells.y + line * pitch + 1,
    width: size,
    height: size,
  };
}

/** @param {Bundle} bundle */
export const curveOf = ({ from, control, to }) =>
  `M${from.x} ${from.y}Q${control.x} ${control.y} ${to.x} ${to.y}`;

/**
 * The point `part` of the way along a line, and the line's heading there in degrees.
 * @type {(bundle: Bundle, part: number) => Point & {heading: number}}
 */
export function along({ from, control, to }, part) {
  /** @type {(a: Point, b: Point) => Point} */
  const between = (a, b) => ({ x: a.x + (b.x - a.x) * part, y: a.y + (b.y - a.y) * part });
  const [near, far] = [between(from, control), between(control, to)];

  return {
    ...between(near, far),
    heading: (Math.atan2(far.y - near.y, far.x - near.x) * 180) / Math.PI,
  };
}
