// A canvas that shows one slice of a case, with a zoom and a position that several canvases can share.

const COLOURS = {
  blue: [0, 114, 178], orange: [230, 159, 0], grey: [176, 186, 196], outside: [110, 118, 128],
  ramp: [[252, 176, 64], [197, 60, 116], [44, 17, 95]],
};

// An offscreen canvas of one slice, in which `colourOf` gives each pattern's [r, g, b] or nothing.
function paintSlice(picture, z, colourOf) {
  const canvas = html("canvas", { width: picture.width, height: picture.height });
  const image = new ImageData(picture.width, picture.height);
  const pixels = new Uint32Array(image.data.buffer);
  const known = [];
  picture.slice(z).forEach((pattern, at) => {
    if (known[pattern] === undefined) {
      const colour = colourOf(pattern);
      known[pattern] = colour ? new Uint32Array(Uint8Array.of(...colour, 255).buffer)[0] : 0;
    }
    pixels[at] = known[pattern];
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

class Camera {
  constructor() {
    this.views = [];
    this.zoom = 1;
    this.x = this.y = 0.5;
  }

  move(zoom, x = this.x, y = this.y) {
    this.zoom = Math.min(Math.max(zoom, 1), 64);
    const inside = (value) => Math.min(Math.max(value, 0.5 / this.zoom), 1 - 0.5 / this.zoom);
    [this.x, this.y] = [inside(x), inside(y)];
    for (const view of this.views) view.draw();
  }
}

class View {
  constructor(canvas, camera) {
    Object.assign(this, { canvas, camera });
    camera.views.push(this);
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons || !this.frame) return;
      const { width, height } = this.frame;
      camera.move(camera.zoom, camera.x - event.movementX / width, camera.y - event.movementY / height);
    });
    canvas.addEventListener("dblclick", (event) => camera.move(camera.zoom * 2, ...this.pointedAt(event)));
  }

  press(event) {
    const { zoom, x, y } = this.camera;
    const step = 0.15 / zoom;
    const move = {
      "+": [zoom * 2], "=": [zoom * 2], "-": [zoom / 2], 0: [1],
      ArrowLeft: [zoom, x - step], ArrowRight: [zoom, x + step], ArrowUp: [zoom, x, y - step], ArrowDown: [zoom, x, y + step],
    }[event.key];
    if (!move || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.camera.move(...move);
  }

  // The pointer's place as shares of the picture's width and height.
  pointedAt(event) {
    const { left, top, width, height } = this.frame;
    return [(event.offsetX - left) / width, (event.offsetY - top) / height];
  }

  show(picture, z, layer, strokes = []) {
    Object.assign(this, { picture, backdrop: picture.backdrops[z], layer, strokes });
    this.canvas.style.aspectRatio = Math.min(Math.max(picture.width / (picture.height * picture.aspect), 0.8), 4);
    this.draw();
  }

  draw() {
    const { canvas, camera, picture } = this;
    if (!picture || !canvas.clientWidth) return;
    const density = Math.max(window.devicePixelRatio, 2);
    const [room, headroom] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [room * density, headroom * density];
    canvas.classList.toggle("zoomed", camera.zoom > 1);
    const scale = Math.min(room / picture.width, headroom / (picture.height * picture.aspect)) * camera.zoom;
    const [width, height] = [picture.width * scale, picture.height * picture.aspect * scale];
    const [left, top] = [room / 2 - camera.x * width, headroom / 2 - camera.y * height];
    this.frame = { left, top, width, height };

    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    pen.imageSmoothingEnabled = scale * density < 2;
    pen.imageSmoothingQuality = "high";
    if (this.backdrop) {
      pen.globalAlpha = picture.opacity ?? (this.layer || this.strokes.length ? 0.55 : 1);
      pen.drawImage(this.backdrop, left, top, width, height);
    }
    pen.globalAlpha = this.backdrop ? 0.72 : 1;
    if (this.layer) pen.drawImage(this.layer, left, top, width, height);
    pen.globalAlpha = 1;
    for (const { path, colour, width: weight, dashes = [] } of this.strokes) {
      pen.lineWidth = weight ?? Math.min(Math.max(scale * 0.6, 0.7), 2);
      pen.setLineDash(dashes);
      const placed = new Path2D();
      placed.addPath(path, new DOMMatrix([scale, 0, 0, scale * picture.aspect, left, top]));
      pen.strokeStyle = colour;
      pen.stroke(placed);
    }
  }
}
