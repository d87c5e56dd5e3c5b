
// A layered layout, from top to bottom. An edge that skips layers runs down a
// lane beside them, and all such edges from one node share a lane.

const NODE = { width: 210, height: 40, column: 226, row: 60, lane: 10 };

function assignLayers() {
  for (const node of nodes) node.layer = Math.max(0, 1 + maxOf(node.inputs, (input) => input.layer));
  // A node sinks to its first reader unless that makes the edges longer.
  for (const node of [...nodes].reverse()) {
    if (node.readers.length && node.readers.length >= node.inputs.length) {
      node.layer = -maxOf(node.readers, (reader) => -reader.layer) - 1;
    }
  }
  const layers = Array.from({ length: 1 + maxOf(nodes, (node) => node.layer) }, () => []);
  for (const node of nodes) layers[node.layer].push(node);
  return layers;
}

function centerLayer(layer) {
  layer.forEach((node, position) => {
    node.x = (position - (layer.length - 1) / 2) * NODE.column;
    node.y = node.layer * NODE.row;
  });
}

/** Sorts each layer by where its nodes' `neighbors` are, which undoes crossings. */
function sweepLayers(layers, neighbors) {
  for (const layer of layers) {
    for (const node of layer) {
      const others = node[neighbors];
      node.pull = others.length ? sumOf(others, (other) => other.x) / others.length : node.x;
    }
    centerLayer(layer.sort((a, b) => a.pull - b.pull));
  }
}

/** Short lanes go innermost, so that they nest. Returns how far out the last one is. */
function assignLanes(layers) {
  const halfWidths = layers.map((layer) => (layer.length * NODE.column) / 2);
  const reaches = [Float64Array.from(halfWidths), Float64Array.from(halfWidths)];
  for (const node of nodes) node.lastLayer = Math.max(node.layer, maxOf(node.readers, (reader) => reader.layer));
  const getSpan = (node) => node.lastLayer - node.layer;
  for (const node of nodes.filter((node) => getSpan(node) > 1).sort((a, b) => getSpan(a) - getSpan(b))) {
    let [left, right] = [0, 0];
    for (let layer = node.layer + 1; layer < node.lastLayer; ++layer) {
      left = Math.max(left, reaches[0][layer]);
      right = Math.max(right, reaches[1][layer]);
    }
    const isLeft = left + node.x < right - node.x;
    const reach = (isLeft ? left : right) + NODE.lane;
    reaches[isLeft ? 0 : 1].fill(reach, node.layer + 1, node.lastLayer);
    node.lane = isLeft ? -reach : reach;
  }
  return maxOf(reaches, (side) => maxOf(side, (reach) => reach));
}

/** Gives each node the `x` and `y` of its centre, and perhaps the x of a `lane`. */
function layOut() {
  const layers = assignLayers();
  layers.forEach(centerLayer);
  sweepLayers(layers, "inputs");
  sweepLayers([...layers].reverse(), "readers");
  sweepLayers(layers, "inputs");
  const width = 2 * Math.max(NODE.column, assignLanes(layers));
  return { layers, width, height: Math.max(1, layers.length) * NODE.row };
}
