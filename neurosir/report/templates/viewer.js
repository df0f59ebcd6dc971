// Draws the surface on a 2-D canvas with a depth buffer of its own, so it needs no WebGL.
"use strict";
(() => {
  const find = (id) => document.getElementById(id);
  const canvas = find("viewer-canvas");
  const context = canvas.getContext("2d");
  if (!context) return;
  const data = JSON.parse(find("viewer-data").textContent);
  const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const meshes = data.meshes.map((mesh) => ({
    ...mesh,
    points: unpack(mesh.points, Int16Array),
    normals: unpack(mesh.normals, Int8Array),
    faces: unpack(mesh.faces, mesh.wide ? Uint32Array : Uint16Array),
    labels: mesh.labels && unpack(mesh.labels, Int32Array),
  }));
  const maps = data.maps.map((map) => ({
    ...map,
    colours: map.colours.map((text) => unpack(text, Uint8Array)),
    values: map.values.map((text) => unpack(text, Float32Array)),
  }));

  const { width, height } = canvas;
  const pane = width / meshes.length;
  const image = context.createImageData(width, height);
  const depth = new Float32Array(width * height);
  const light = new Float32Array(width * height);
  const nearest = new Int32Array(width * height);
  const FROM_ABOVE = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
  let view = FROM_ABOVE; // rows: rightwards, upwards, towards the reader
  let shown = maps[0];
  let waiting = false;

  function project(mesh, side) {
    const count = mesh.points.length / 3;
    const [x, y, z, shade] = [0, 1, 2, 3].map(() => new Float32Array(count));
    const scale = (0.48 * Math.min(pane, height)) / 32767;
    const along = (row, values, i) => row[0] * values[i] + row[1] * values[i + 1] + row[2] * values[i + 2];
    for (let v = 0; v < count; v++) {
      x[v] = pane * (side + 0.5) + scale * along(view[0], mesh.points, 3 * v);
      y[v] = height / 2 - scale * along(view[1], mesh.points, 3 * v);
      z[v] = along(view[2], mesh.points, 3 * v);
      shade[v] = along(view[2], mesh.normals, 3 * v) / 127;
    }
    return { x, y, z, shade };
  }

  // Each pixel takes the nearest corner of the front triangle, so no value is blended with another.
  function fill({ faces }, { x, y, z, shade }) {
    for (let f = 0; f < faces.length; f += 3) {
      const a = faces[f], b = faces[f + 1], c = faces[f + 2];
      const area = (x[b] - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (y[b] - y[a]);
      if (!area) continue;
      const left = Math.ceil(Math.min(x[a], x[b], x[c])), right = Math.max(x[a], x[b], x[c]);
      const bottom = Math.max(y[a], y[b], y[c]);
      for (let row = Math.ceil(Math.min(y[a], y[b], y[c])); row <= bottom; row++) {
        for (let column = left; column <= right; column++) {
          const u = ((x[b] - column) * (y[c] - row) - (x[c] - column) * (y[b] - row)) / area;
          const v = ((x[c] - column) * (y[a] - row) - (x[a] - column) * (y[c] - row)) / area;
          const w = 1 - u - v, pixel = row * width + column;
          const near = u * z[a] + v * z[b] + w * z[c];
          if (u < -1e-6 || v < -1e-6 || w < -1e-6 || near <= depth[pixel]) continue;
          depth[pixel] = near;
          light[pixel] = 0.42 + 0.58 * Math.abs(u * shade[a] + v * shade[b] + w * shade[c]);
          nearest[pixel] = u > v && u > w ? a : v > w ? b : c;
        }
      }
    }
  }

  function colourIn() {
    image.data.fill(255);
    for (let pixel = 0; pixel < nearest.length; pixel++) {
      const vertex = nearest[pixel];
      if (vertex < 0) continue;
      const side = Math.floor((pixel % width) / pane);
      const colours = shown.colours[side], labels = meshes[side].labels;
      let shade = light[pixel];
      for (const step of [1, width, -1, -width]) {
        const other = nearest[pixel + step];
        if (other === vertex) continue;
        if (other < 0 || Math.abs(depth[pixel + step] - depth[pixel]) > 1500) shade = Math.min(shade, 0.4);
        else if (colours[4 * vertex + 3] !== colours[4 * other + 3]) shade = 0;
        else if (labels && labels[vertex] > labels[other]) shade = Math.min(shade, 0.55 * light[pixel]);
      }
      for (let i = 0; i < 3; i++) image.data[4 * pixel + i] = shade * colours[4 * vertex + i];
    }
    context.putImageData(image, 0, 0);
  }

  function annotate() {
    context.font = "20px Helvetica, Arial, sans-serif";
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.fillStyle = context.strokeStyle = "#333";
    context.lineWidth = 1.5;
    meshes.forEach((mesh, side) => context.fillText(mesh.name, pane * side + 45, 22));
    const at = (axis, length) => [70 + length * view[0][axis], height - 70 - length * view[1][axis]];
    data.axes.forEach((name, axis) => {
      if (Math.abs(view[2][axis]) > 0.95) return;
      context.beginPath();
      context.moveTo(...at(axis, 0));
      context.lineTo(...at(axis, 36));
      context.stroke();
      context.fillText(name, ...at(axis, 36 + 16 / Math.hypot(view[0][axis], view[1][axis])));
    });
  }

  function draw() {
    waiting = false;
    depth.fill(-Infinity);
    nearest.fill(-1);
    meshes.forEach((mesh, side) => fill(mesh, project(mesh, side)));
    colourIn();
    annotate();
  }

  function turn(rightwards, downwards) {
    const mix = (first, second, angle) => [
      first.map((value, i) => value * Math.cos(angle) + second[i] * Math.sin(angle)),
      second.map((value, i) => value * Math.cos(angle) - first[i] * Math.sin(angle)),
    ];
    const [across, between] = mix(view[0], view[2], rightwards);
    view = [across, ...mix(view[1], between, -downwards)];
    if (!waiting) requestAnimationFrame(draw);
    waiting = true;
  }

  function show(map) {
    shown = map;
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", maps[i] === map));
    find("viewer-ramp").style.background = `linear-gradient(to right, ${map.ramp.join()})`;
    [find("viewer-low").textContent, find("viewer-high").textContent] = map.ends;
    find("viewer-label").textContent = map.label;
    draw();
  }

  function readOut({ offsetX, offsetY }) {
    const scale = width / canvas.clientWidth;
    const column = Math.floor(offsetX * scale), side = Math.floor(column / pane);
    const vertex = nearest[Math.floor(offsetY * scale) * width + column];
    const words = [];
    if (vertex >= 0 && meshes[side]) {
      const mesh = meshes[side], value = shown.values[side][vertex];
      words.push(mesh.name, mesh.labels && mesh.names[mesh.labels[vertex]], `vertex ${vertex}`);
      words.push(Number.isNaN(value) ? "left out" : `${shown.name} ${value.toPrecision(3)}`);
    }
    find("viewer-readout").textContent = words.filter(Boolean).join(", ");
  }

  const buttons = maps.map((map) => {
    const button = find("viewer-maps").appendChild(document.createElement("button"));
    button.textContent = map.name;
    button.addEventListener("click", () => show(map));
    return button;
  });
  find("viewer-reset").addEventListener("click", () => {
    view = FROM_ABOVE;
    draw();
  });
  let last = null;
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons && last) turn((event.clientX - last.clientX) / 120, (event.clientY - last.clientY) / 120);
    else readOut(event);
    last = event.buttons ? event : null;
  });
  canvas.addEventListener("pointerup", () => (last = null));
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    turn(...step.map((sign) => (sign * Math.PI) / 12));
  });
  show(shown);
  find("viewer").hidden = false;
})();
