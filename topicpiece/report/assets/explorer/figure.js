import { byId, element } from "../dom.js";
import { caption, GREY, shape, sheet, wrapped } from "./charts/svg.js";
import { saveButton, saveButtons, saveFile, tableButtons } from "./files.js";

const [SAVED_WIDTH, PRINTED_WIDTH, MARGIN] = [720, 680, 20];
const MOST_PIXELS = 16000; // along a canvas's side

// A figure's heading, drawing, caption, and the buttons that save it.
export class Figure {
  #shown;
  #width;

  constructor(id, level = "h3", ...tools) {
    this.heading = element(level, {});
    this.canvas = element("div", { className: "canvas" });
    this.caption = element("figcaption", { className: "note" });
    this.advice = element("p", { className: "note controls" });
    const what = `the figure of ${id.replace("-", " ")}`;
    const table = () => ({ ...this.#shown, ...this.#shown.table() });
    this.buttons = saveButtons(
      saveButton("SVG", what, () => this.#saveSvg()),
      saveButton("PNG", what, () => this.#savePng()),
      ...tableButtons(what, table),
    );
    const bar = element("div", { className: "bar" }, this.heading, ...tools, this.buttons);
    byId(id).hidden = false;
    byId(id).append(bar, this.canvas, this.caption, this.advice);
    // In the next frame, since drawing changes the height of what is observed.
    const fit = () => this.canvas.offsetWidth !== this.#width && this.#draw();
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(this.canvas);
    addEventListener("beforeprint", () =>
      this.#draw(this.#shown?.paperWidth ?? PRINTED_WIDTH, true),
    );
    addEventListener("afterprint", () => this.#draw());
  }

  // `draw(width, still)` gives the drawing, and `table()` its numbers. `still` is for paper.
  // `title` must tell what it is outside the page, where `heading` may lean on its surroundings.
  // A large drawing has its own `width` for files, and a `paperWidth` that shrinks to the page's.
  // `advice` is for the screen alone, since a saved figure has other readers.
  show(shown) {
    this.#shown = shown;
    this.heading.textContent = shown.heading ?? shown.title;
    this.caption.textContent = shown.caption ?? "";
    this.advice.textContent = shown.advice ?? "";
    this.buttons.inert = false;
    this.canvas.style.minHeight = null;
    this.#draw();
  }

  // Its numbers go at once, and their room stays, until there are new ones or `trouble` says why not.
  wait(trouble, heading) {
    this.#shown = null;
    this.buttons.inert = true;
    if (heading) this.heading.textContent = heading;
    this.canvas.style.minHeight = trouble ? null : `${this.canvas.offsetHeight}px`;
    const line = { className: trouble ? "note" : "note waiting" };
    this.canvas.replaceChildren(element("p", line, trouble ?? "Working…"));
    this.caption.textContent = this.advice.textContent = "";
  }

  #draw(width = this.canvas.offsetWidth, still = false) {
    if (!this.#shown || !width) return;
    this.#width = this.canvas.offsetWidth;
    const drawing = this.#shown.draw(width, still);
    drawing.setAttribute("role", drawing.querySelector("a") ? "group" : "img");
    drawing.setAttribute("aria-label", this.#shown.title);
    this.canvas.replaceChildren(drawing);
  }

  #whole() {
    const { title, caption: note = "", draw, width = SAVED_WIDTH } = this.#shown;
    const [head, foot] = [wrapped(title, width, 16, 700), wrapped(note, width, 11)];
    const drawing = draw(width, true);
    const top = MARGIN + 19 * head.length + 10;
    const bottom = top + Number(drawing.getAttribute("height")) + 8;
    const [outerWidth, height] = [width + 2 * MARGIN, bottom + 13 * foot.length + MARGIN];
    const whole = sheet(
      outerWidth,
      height,
      shape("title", {}, title),
      shape("rect", { width: outerWidth, height, fill: "#fff" }),
      caption(head, MARGIN, MARGIN + 9.5 * head.length, { "font-size": 16, "font-weight": 700 }),
      shape("g", { transform: `translate(${MARGIN} ${top})` }, [...drawing.children]),
      caption(foot, MARGIN, bottom + 6.5 * foot.length, { "font-size": 11, fill: GREY }),
    );
    return new XMLSerializer().serializeToString(whole);
  }

  #saveSvg() {
    saveFile(this.#whole(), "image/svg+xml", this.#shown.title, "svg");
  }

  async #savePng() {
    const { title } = this.#shown;
    const image = element("img", {
      src: `data:image/svg+xml,${encodeURIComponent(this.#whole())}`,
    });
    await image.decode();
    const zoom = Math.min(3, MOST_PIXELS / image.height);
    const canvas = element("canvas", { width: zoom * image.width, height: zoom * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    canvas.toBlob((png) => saveFile(png, "image/png", title, "png"));
  }
}
