// This draws tables, and shows a node's result a page at a time, since it may have millions of rows.

import { fetchJson, oneAtATime } from "./calls.js";
import { errorParagraph, fill, heading, html } from "./dom.js";

/** @typedef {import("./dom.js").Column} Column */
/** @typedef {import("./types.js").TablePage} TablePage */

const ROWS_ON_A_PAGE = 50;
const PICTURES_ON_A_PAGE = 12;

/** @param {Column} column */
function plainHead(column) {
  return html("th", {}, heading(column));
}

/** @param {Column[]} columns @param {import("./dom.js").Child[][]} rows */
export function table(columns, rows, headOf = plainHead) {
  /** Text is set to the left, and numbers to the right. @param {HTMLElement[]} cells */
  function line(cells) {
    for (const [i, cell] of cells.entries()) {
      cell.classList.toggle("text", columns[i].kind !== "number");
    }
    return html("tr", {}, ...cells);
  }
  const head = html("thead", {}, line(columns.map(headOf)));
  const body = html("tbody", {}, ...rows.map((row) => line(row.map((cell) => html("td", {}, cell)))));
  return html("div", { class: "scroll rows", tabindex: 0 }, html("table", {}, head, body));
}

export class PagedTable {
  body = html("div");
  caption = html("span", { class: "quiet", role: "status" });
  start = 0;
  total = 0;
  sortedBy = "";
  isDescending = false;
  update = oneAtATime(() => this.load());

  /** @param {Element} place Its attribute `data-table` has the query that names the result. */
  constructor(place) {
    this.query = place.getAttribute("data-table");
    this.isGallery = place.hasAttribute("data-gallery");
    this.limit = this.isGallery ? PICTURES_ON_A_PAGE : ROWS_ON_A_PAGE;
    this.buttons = [
      this.button("First", -Infinity),
      this.button("Previous", -this.limit),
      this.button("Next", this.limit),
      this.button("Last", Infinity),
    ];
    fill(place, this.body, html("div", { class: "pager" }, ...this.buttons, this.caption));
  }

  /** @param {string} label @param {number} step @returns {HTMLElement} */
  button(label, step) {
    const click = () => {
      const lastStart = Math.floor((this.total - 1) / this.limit) * this.limit;
      this.start = Math.max(0, Math.min(this.start + step, lastStart));
      this.update();
    };
    return html("button", { click, hidden: true }, label);
  }

  async load() {
    let address = `api/table?${this.query}&start=${this.start}&limit=${this.limit}`;
    if (this.sortedBy) {
      address += `&sort=${encodeURIComponent(this.sortedBy)}&descending=${this.isDescending}`;
    }
    try {
      this.show(await fetchJson(address));
    } catch (error) {
      fill(this.body, errorParagraph(error));
    }
  }

  /** The new page keeps the focus and the sideways scroll of the old one. @param {TablePage} page */
  show(page) {
    const { body, start } = this;
    const hadFocus = body.querySelector("th :focus") !== null;
    const left = body.firstElementChild?.scrollLeft ?? 0;
    fill(body, this.isGallery ? this.drawGallery(page) : this.drawTable(page));
    body.firstElementChild?.scrollTo({ left });
    if (hadFocus) /** @type {HTMLElement | null} */ (body.querySelector("[aria-sort] button"))?.focus();

    this.total = page.total;
    const isOnePage = page.total <= this.limit;
    const range = `Rows ${start + 1} to ${start + page.cells.length} of ${page.total}`;
    this.caption.textContent = isOnePage ? `${page.total} in all` : range;
    for (const button of this.buttons) {
      button.hidden = isOnePage;
    }
  }

  /** @param {TablePage} page */
  drawTable({ columns, cells, positions }) {
    const rows = cells.map((row, i) => {
      return row.map((cell, j) => {
        const { name, kind } = columns[j];
        if (kind !== "image") return cell;
        // The cell of an image only says whether there is one.
        return cell === "true" && this.picture(positions[i], name, name, "image");
      });
    });
    return table(columns, rows, (column) => this.sortingHead(column));
  }

  /** @param {TablePage} page */
  drawGallery({ columns, cells, positions }) {
    const captionColumn = columns.findIndex((column) => column.name === "caption");
    const figures = cells.map((row, i) => {
      const caption = row[captionColumn];
      const picture = this.picture(positions[i], "thumbnail", "picture", caption);
      return html("figure", {}, picture, html("figcaption", { class: "quiet" }, caption));
    });
    return html("div", { class: "gallery" }, ...figures);
  }

  /** @param {number} row @param {string} shownColumn @param {string} linkedColumn @param {string} alt */
  picture(row, shownColumn, linkedColumn, alt) {
    /** @param {string} column */
    const address = (column) => `api/picture?${this.query}&row=${row}&column=${encodeURIComponent(column)}`;
    const image = html("img", { src: address(shownColumn), alt, loading: "lazy" });
    return html("a", { href: address(linkedColumn) }, image);
  }

  /** A second click on a head turns the order round. @param {Column} column */
  sortingHead(column) {
    const click = () => {
      this.isDescending = this.sortedBy === column.name && !this.isDescending;
      this.sortedBy = column.name;
      this.start = 0;
      this.update();
    };
    const order = this.sortedBy === column.name && (this.isDescending ? "descending" : "ascending");
    return html("th", { "aria-sort": order }, html("button", { click }, heading(column)));
  }
}
