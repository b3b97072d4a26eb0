// Tables, and a result that is fetched a page at a time.

import { inTurn, json } from "./calls.js";
import { complaint, fill, heading, html } from "./dom.js";

/** @typedef {import("./dom.js").Column} Column */

/** @param {Column[]} columns @param {import("./dom.js").Child[][]} rows @param {(column: Column) => HTMLElement} head */
export function table(columns, rows, head = (column) => html("th", {}, heading(column))) {
  const cell = (/** @type {HTMLElement} */ own, /** @type {number} */ i) => {
    own.classList.toggle("text", columns[i].kind !== "number");
    return own;
  };
  const body = rows.map((row) => html("tr", {}, ...row.map((own, i) => cell(html("td", {}, own), i))));
  const whole = html("table", {}, html("thead", {}, html("tr", {}, ...columns.map(head).map(cell))), html("tbody", {}, ...body));
  return html("div", { class: "scroll rows", tabindex: 0 }, whole);
}

/** Fills an element whose `data-table` names a result. @param {Element} place */
export function paged(place) {
  const [query, isGallery] = [place.getAttribute("data-table"), place.hasAttribute("data-gallery")];
  const [body, count, limit] = [html("div"), html("span", { class: "quiet", role: "status" }), isGallery ? 12 : 50];
  let [start, total, sort, descending] = [0, 0, "", false];

  /** @param {Column} column */
  function head(column) {
    const click = () => {
      [start, sort, descending] = [0, column.name, sort === column.name && !descending];
      show();
    };
    const order = sort === column.name && (descending ? "descending" : "ascending");
    return html("th", { "aria-sort": order }, html("button", { click }, heading(column)));
  }

  /** @param {{ columns: Column[], cells: string[][], positions: number[] }} page */
  function draw({ columns, cells, positions }) {
    const address = (/** @type {number} */ i, /** @type {string} */ column) =>
      `api/picture?${query}&${new URLSearchParams({ row: String(positions[i]), column })}`;
    const picture = (/** @type {number} */ i, /** @type {string} */ column, /** @type {string} */ alt, whole = column) =>
      html("a", { href: address(i, whole) }, html("img", { src: address(i, column), alt, loading: "lazy" }));
    if (isGallery) {
      const captions = cells.map((row) => row[columns.findIndex((own) => own.name === "caption")]);
      const figures = captions.map((caption, i) =>
        html("figure", {}, picture(i, "thumbnail", caption, "picture"), html("figcaption", { class: "quiet" }, caption)));
      return html("div", { class: "gallery" }, ...figures);
    }
    const rows = cells.map((row, i) =>
      row.map((cell, j) => (columns[j].kind === "image" ? cell === "true" && picture(i, columns[j].name, "image") : cell)));
    return table(columns, rows, head);
  }

  const show = inTurn(async () => {
    const order = sort && `&${new URLSearchParams({ sort, descending: String(descending) })}`;
    try {
      const page = await json(`api/table?${query}&start=${start}&limit=${limit}${order}`);
      const [hadFocus, left] = [body.querySelector("th :focus") !== null, body.firstElementChild?.scrollLeft ?? 0];
      fill(body, draw(page)).firstElementChild?.scrollTo({ left });
      if (hadFocus) /** @type {HTMLElement | null} */ (body.querySelector("[aria-sort] button"))?.focus();
      total = page.total;
      count.textContent = total > limit ? `Rows ${start + 1} to ${start + page.cells.length} of ${total}` : `${total} in all`;
      buttons.forEach((button) => (button.hidden = total <= limit));
    } catch (error) {
      fill(body, complaint(error));
    }
  });

  const buttons = Object.entries({ First: -Infinity, Previous: -limit, Next: limit, Last: Infinity }).map(([label, step]) => {
    const click = () => {
      start = Math.max(0, Math.min(start + step, Math.floor((total - 1) / limit) * limit));
      show();
    };
    return html("button", { click, hidden: true }, label);
  });
  fill(place, body, html("div", { class: "pager" }, ...buttons, count));
  show();
}
