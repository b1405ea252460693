"use strict";

// Building blocks. Strings only ever become text nodes.

const LISTED_AT_ONCE = 5;
const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function link(className, address, ...children) {
  return Object.assign(element("a", className, ...children), { href: hashOf(address) });
}

function fillList(list, items, entry) {
  const extend = (start, end) => {
    list.append(...items.slice(start, end).map((item) => element("li", "", entry(item))));
    if (end >= items.length) return;
    const more = element("button", "more", `${number(items.length - end)} more…`);
    more.onclick = () => {
      more.parentNode.remove();
      extend(end, 4 * end);
      list.children[end].firstChild.focus();
    };
    list.append(element("li", "", more));
  };
  list.replaceChildren();
  extend(0, LISTED_AT_ONCE);
}
