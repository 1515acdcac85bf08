// Places for the pages: links pull, and all pages push each other. The same graph gets the same picture.

const ROUNDS = 260;
const LINK_LENGTH = 70;
const PUSH = 260;
const GRAVITY = 0.035;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Sets `x` and `y`. `aspect` is the width of the room over its height. */
export function layOut(nodes, edges, aspect) {
  nodes.forEach((node, number) => {
    const [radius, angle] = [22 * Math.sqrt(number), number * GOLDEN_ANGLE];
    Object.assign(node, { x: radius * Math.cos(angle), y: radius * Math.sin(angle), dx: 0, dy: 0 });
  });
  const stretch = Math.sqrt(Math.min(Math.max(aspect, 0.5), 2));
  for (let round = 0; round < ROUNDS; round++) {
    const heat = 0.005 ** (round / ROUNDS);
    pull(edges, heat);
    push(nodes, heat);
    for (const node of nodes) {
      // Nothing else holds a page without links.
      const gravity = GRAVITY * heat * (node.neighbours.size ? 1 : 2);
      node.x += node.dx = (node.dx - (node.x * gravity) / stretch) * 0.6;
      node.y += node.dy = (node.dy - node.y * gravity * stretch) * 0.6;
    }
  }
}

function pull(edges, heat) {
  for (const { from, to } of edges) {
    const [x, y] = [to.x + to.dx - from.x - from.dx, to.y + to.dy - from.y - from.dy];
    const [a, b] = [from.neighbours.size, to.neighbours.size];
    const force = ((1 - LINK_LENGTH / (Math.hypot(x, y) || 1)) * heat) / Math.min(a, b) / (a + b);
    from.dx += x * force * b;
    from.dy += y * force * b;
    to.dx -= x * force * a;
    to.dy -= y * force * a;
  }
}

function push(nodes, heat) {
  for (let i = 0; i < nodes.length; i++) {
    for (let j = 0; j < i; j++) {
      const one = nodes[i], other = nodes[j];
      const x = one.x - other.x, y = one.y - other.y;
      const force = (PUSH * heat) / Math.max(x * x + y * y, 25);
      one.dx += x * force;
      one.dy += y * force;
      other.dx -= x * force;
      other.dy -= y * force;
    }
  }
}
