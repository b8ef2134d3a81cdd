// Conveniences only: every page and form works without this script.
"use strict";

const root = document.documentElement;
// Before the first paint, so that the page never flashes in the other theme.
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

addEventListener("click", (event) => {
  const { themeSwitch, back, confirm: question } = event.target.closest("button")?.dataset ?? {};
  if (themeSwitch !== undefined) switchTheme();
  if (back !== undefined) history.back();
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea[name=query]")) {
    event.target.form.requestSubmit();
  }
});

// A field suggests only what matches its text, so a reader's field is emptied while another is being picked.
addEventListener("pointerdown", ({ target }) => {
  if (!target.matches("input[list][data-applies]") || !target.value || target === document.activeElement) return;
  const { value, placeholder } = target;
  Object.assign(target, { value: "", placeholder: value });
  const restore = () => Object.assign(target, { value: target.value || value, placeholder });
  target.addEventListener("blur", restore, { once: true });
});

addEventListener("focusin", ({ target }) => target.matches("[data-select]") && target.select());

// Picking a suggestion or a filter applies it. Typing does not, since one id can be the start of another.
addEventListener("input", ({ target, inputType }) => {
  const isPicked = !inputType || inputType === "insertReplacementText";
  if (target.matches("[data-applies]") && isPicked) target.form.requestSubmit();
});

// A page that the browser kept for its Back button could show what has been revoked since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

/** Pans by dragging or the arrow keys, and zooms by the wheel, the buttons, or + and −. */
function explore(figure) {
  const svg = figure.querySelector("svg.drawing");
  const view = svg.viewBox.baseVal;
  const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
  const scale = () => svg.getScreenCTM().a;
  const centre = () => ({ x: view.x + view.width / 2, y: view.y + view.height / 2 });
  const pan = (x, y) => Object.assign(view, { x: view.x + x / scale(), y: view.y + y / scale() });
  const zoom = (factor, around = centre()) => {
    const by = scale() / Math.min(Math.max(scale() * factor, 0.1), 3);
    Object.assign(view, {
      x: around.x - (around.x - view.x) * by,
      y: around.y - (around.y - view.y) * by,
      width: view.width * by,
      height: view.height * by,
    });
  };
  const fit = () => {
    Object.assign(view, whole);
    if (scale() > 1) zoom(1 / scale());
  };
  const reveal = (node) => {
    const box = node.getBBox();
    const frame = svg.getBoundingClientRect();
    // Centred on the node, but with no more empty space than need be.
    const along = (start, size) => {
      const slack = Math.max(whole[size] - frame[size] / scale(), 0) / 2;
      const middle = whole[start] + whole[size] / 2;
      return Math.min(Math.max(box[start] + box[size] / 2, middle - slack), middle + slack) - view[size] / 2;
    };
    Object.assign(view, { x: along("x", "width"), y: along("y", "height") });
  };
  const moves = {
    "+": () => zoom(1.25),
    "-": () => zoom(0.8),
    0: fit,
    ArrowLeft: () => pan(-60, 0),
    ArrowRight: () => pan(60, 0),
    ArrowUp: () => pan(0, -60),
    ArrowDown: () => pan(0, 60),
  };

  figure.addEventListener("click", ({ target }) => moves[target.closest("[data-move]")?.dataset.move]?.());
  figure.addEventListener("keydown", (event) => {
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    moves[event.key]();
  });
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    const around = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    zoom(Math.exp(-event.deltaY / 400), around);
  });
  let last;
  svg.addEventListener("pointerdown", (event) => (last = event));
  svg.addEventListener("pointermove", (event) => {
    if (!last || !event.buttons) return;
    const [x, y] = [last.clientX - event.clientX, last.clientY - event.clientY];
    if (!svg.hasPointerCapture(event.pointerId) && Math.hypot(x, y) < 4) return;
    // Once captured, the gesture no longer ends in a click on the node under it.
    svg.setPointerCapture(event.pointerId);
    pan(x, y);
    last = event;
  });
  svg.addEventListener("dragstart", (event) => event.preventDefault());
  svg.addEventListener("keyup", ({ key, target }) => key === "Tab" && target.matches(".node") && reveal(target));

  fit();
  // A large graph opens on its subject, at a size that can be read.
  if (scale() < 0.6) {
    zoom(0.75 / scale());
    reveal(svg.querySelector(".node.subject") ?? svg);
  }
}

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".graph").forEach(explore);
  document.querySelector(".document mark")?.scrollIntoView({ block: "center" });
  document.querySelector(".sidebar [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
});
