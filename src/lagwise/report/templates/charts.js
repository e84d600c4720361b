// Draws each chart of chart.py at the width that it has, with zoom and hover.
// Users' text only ever enters the page as text nodes.

const LETTER = 6.8, ROW = 30; // pixels

function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = document.createElementNS(space, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

/** The indices of each unbroken stretch of a mark. */
function stretches(mark) {
  const found = [[]];
  mark.x.forEach((x, i) => {
    if (x === null || mark.y[i] === null || mark.top?.[i] === null) found.push([]);
    else found.at(-1).push(i);
  });
  return found.filter((each) => each.length);
}

class Plot {
  constructor(figure) {
    this.chart = JSON.parse(figure.querySelector("script").textContent);
    this.marks = this.chart.marks.map((mark) => ({ ...mark, x: this.chart.xs[mark.x] }));
    this.box = figure.querySelector(".plot");
    if (this.chart.rows.length) this.box.style.height = `${ROW * this.chart.rows.length + 70}px`;
    [this.warp, this.unwarp] = this.chart.scale === "log" ? [Math.log2, (n) => 2 ** n] : [Number, Number];
    const places = this.chart.xs.flat().filter((x) => x !== null);
    this.view = this.whole = extent(places.map(this.warp), this.chart.rows.length ? 0.06 : 0.025);

    this.svg = add(this.box, "svg");
    this.tip = add(this.box, "div", { class: "tip", hidden: "" });
    this.reset = add(this.box, "button", { hidden: "" }, "Zoom out");
    this.reset.onclick = this.svg.ondblclick = () => this.zoom(this.whole);
    this.svg.onpointerdown = (event) => this.press(event);
    this.svg.onpointermove = (event) => this.move(event);
    this.svg.onpointerup = (event) => this.release(event);
    this.svg.onpointercancel = () => { this.from = undefined; this.hide(); };
    this.svg.onpointerleave = (event) => { if (event.pointerType === "mouse") this.hide(); };
    new ResizeObserver(() => this.draw()).observe(this.box);
  }

  inView(x) {
    return x !== null && this.view[0] <= this.warp(x) && this.warp(x) <= this.view[1];
  }

  /** The y axis fits whatever is in view. */
  yAxis() {
    const { rows } = this.chart;
    if (rows.length) return [[rows.length - 0.5, -0.5], rows.map((name, place) => [place, name])];
    const seen = this.marks.flatMap((mark) =>
      [mark.y, mark.top ?? []].flatMap((ys) => ys.filter((_, i) => this.inView(mark.x[i]))));
    this.range = extent(seen, 0.06);
    return [this.range, numberTicks(...this.range, this.box.clientHeight / 36)];
  }

  draw() {
    const { svg, chart, view } = this, { clientWidth: width, clientHeight: height } = this.box;
    const [[low, high], yTicks] = this.yAxis();
    const longest = Math.max(0, ...yTicks.map(([, text]) => text.length));
    const left = Math.min(LETTER * longest + 12, width / 2), right = width - 8;
    const top = chart.yLabel ? 28 : 8, bottom = height - (chart.xLabel ? 40 : 24);
    this.x = (value) => left + ((this.warp(value) - view[0]) / (view[1] - view[0])) * (right - left);
    this.y = (value) => bottom + ((value - low) / (high - low)) * (top - bottom);
    this.at = (pixel) => view[0] + ((pixel - left) / (right - left)) * (view[1] - view[0]);

    svg.replaceChildren();
    const text = (x, y, anchor, words) => add(svg, "text", { x, y, "text-anchor": anchor }, words);
    const fits = Math.floor((left - 11) / LETTER);
    for (const [value, words] of yTicks) {
      add(svg, "path", { class: "grid", d: `M${left},${this.y(value)}H${right}` });
      text(left - 8, this.y(value) + 4, "end", words.length > fits ? `…${words.slice(1 - fits)}` : words);
    }
    const most = Math.max(4, (right - left) / (chart.scale === "time" ? 85 : 70));
    let free = 0; // where the last label ended
    for (const [value, words] of TICKS[chart.scale](...view.map(this.unwarp), most)) {
      const x = this.x(value), half = (LETTER * words.length) / 2;
      add(svg, "path", { class: "grid", d: `M${x},${top}V${bottom + 4}` });
      if (x - half < free || x + half > width) continue;
      text(x, bottom + 18, "middle", words);
      free = x + half + 10;
    }
    text(0, 13, "start", chart.yLabel);
    text((left + right) / 2, height - 4, "middle", chart.xLabel);

    // An inner svg cuts off what lies outside it.
    const area = { x: left, y: top, width: right - left, height: bottom - top };
    const inner = add(svg, "svg", { ...area, viewBox: Object.values(area).join(" ") });
    for (const mark of this.marks) this.drawMark(inner, mark);
    this.cursor = add(inner, "rect", { class: "cursor", y: top, height: area.height });
    this.ring = add(inner, "circle", { fill: "none", stroke: "currentColor" });
  }

  drawMark(parent, mark) {
    const point = (ys) => (i) => `${this.x(mark.x[i]).toFixed(1)},${this.y(ys[i]).toFixed(1)}`;
    const path = (style, pieces) => add(parent, "path", {
      class: mark.kind, d: pieces.map((points) => `M${points.join("L")}`).join(""), opacity: mark.opacity, ...style,
    });
    const stroke = { fill: "none", stroke: mark.colour, "stroke-linecap": "round", "stroke-linejoin": "round" };
    const pieces = stretches(mark);
    if (mark.top) {
      const outline = (each) => [...each.map(point(mark.y)), ...each.map(point(mark.top)).reverse()];
      path({ fill: mark.colour }, pieces.map(outline));
      return;
    }
    if (mark.kind !== "dots") {
      const crowded = mark.x.filter((x) => this.inView(x)).length > this.box.clientWidth / 3;
      const dashes = mark.kind === "guide" ? "5 5" : "none";
      path({ ...stroke, "stroke-width": crowded ? 1 : 1.7, "stroke-dasharray": dashes }, pieces.map((each) => each.map(point(mark.y))));
    }
    // A point between two gaps has no line to show it.
    const dots = pieces.filter((each) => mark.dotted || each.length === 1).flat();
    const shown = dots.filter((i) => i || !mark.joined).map(point(mark.y));
    path({ ...stroke, "stroke-width": 2 * mark.radius }, shown.map((dot) => [dot, dot]));
  }

  zoom(view) {
    this.view = view;
    this.reset.hidden = view === this.whole;
    this.draw();
    this.hide();
  }

  pointer(event) {
    const { left, top } = this.box.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  press(event) {
    this.hover(...this.pointer(event));
    if (event.button) return;
    [this.from] = this.pointer(event);
    this.svg.setPointerCapture(event.pointerId);
  }

  move(event) {
    const [x, y] = this.pointer(event);
    if (this.from === undefined) return this.hover(x, y);
    this.hide();
    this.shade(Math.min(x, this.from), Math.abs(x - this.from));
  }

  release(event) {
    const ends = [this.from, this.pointer(event)[0]].sort((a, b) => a - b);
    this.from = undefined;
    if (!(ends[1] - ends[0] > 8)) return;
    const [low, high] = ends.map(this.at);
    const inside = this.chart.xs.flat().filter((x) => x !== null && low <= this.warp(x) && this.warp(x) <= high);
    if (new Set(inside).size > 1) this.zoom([low, high]);
    else this.hide();
  }

  shade(x, width) {
    this.cursor.setAttribute("x", x);
    this.cursor.setAttribute("width", width);
  }

  hide() {
    this.tip.hidden = true;
    this.shade(0, 0);
    this.ring.setAttribute("r", 0);
  }

  /** Over lines, every value at the nearest x. Over dots alone, the nearest dot. */
  hover(x, y) {
    const marks = this.marks.filter((mark) => ["line", "dots", "band"].includes(mark.kind));
    const scattered = marks.every((mark) => mark.kind === "dots");
    const points = marks.flatMap((mark) => stretches(mark).flat()
      .filter((i) => this.inView(mark.x[i]) && (i || !mark.joined))
      .map((i) => ({ mark, i, x: this.x(mark.x[i]), y: this.y(mark.y[i]) })));
    if (!points.length) return;
    const distance = (point) => Math.hypot(point.x - x, scattered ? point.y - y : 0);
    const near = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    if (scattered) Object.entries({ cx: near.x, cy: near.y, r: 7 }).forEach((pair) => this.ring.setAttribute(...pair));
    else this.shade(near.x - 0.5, 1);

    this.tip.replaceChildren();
    for (const line of this.describe(scattered ? [near] : points.filter((point) => point.x === near.x))) {
      add(this.tip, "div", {}, line);
    }
    this.tip.hidden = false;
    const { offsetWidth } = this.tip, after = near.x + 12;
    this.tip.style.left = `${after + offsetWidth < this.box.clientWidth ? after : Math.max(0, near.x - 12 - offsetWidth)}px`;
  }

  describe(points) {
    const { scale, rows, xLabel } = this.chart, [{ mark, i }] = points;
    const step = scale === "linear" ? (this.whole[1] - this.whole[0]) / 1000 : 1;
    const place = scale === "time" ? timeText(mark.x[i]) : `${xLabel} ${numberText(mark.x[i], step)}`;
    if (rows.length) return [rows[Math.round(mark.y[i])], `${mark.label} ${place}`.trim()];
    const text = (value) => numberText(value, (this.range[1] - this.range[0]) / 10000);
    const values = points.map(({ mark, i }) =>
      `${mark.label}: ${text(mark.y[i])}${mark.top ? ` to ${text(mark.top[i])}` : ""}`);
    return [place, ...values];
  }
}

document.querySelectorAll(".chart").forEach((figure) => new Plot(figure));
