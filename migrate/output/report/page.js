const MIN_GRAPH_SCALE = 0.75; // any smaller, and the labels are unreadable
const MAX_LISTED_DAGS = 30;
const DAG_ID_PREFIX = "dag:";
const ARROW_KEY_OFFSETS = { ArrowDown: 1, ArrowUp: -1 };

const main = document.getElementById("main");
const searchInput = document.getElementById("search");
const groupButtons = queryAll("#groups button");
const verdictCheckboxes = queryAll("nav input[type=checkbox]");
let currentGroupButton = null;

function queryAll(selector, root = document) {
  return [...root.querySelectorAll(selector)];
}

function createTextElement(tagName, text) {
  const element = document.createElement(tagName);
  element.textContent = text;
  return element;
}

function getCheckedVerdicts() {
  return verdictCheckboxes.filter((checkbox) => checkbox.checked).map((checkbox) => checkbox.value);
}

function getVisibleGroupButtons() {
  return groupButtons.filter((button) => !button.parentElement.hidden);
}

/** Return whether `text` contains every search term, ignoring case. */
function matchesSearch(text) {
  const lowercaseText = text.toLowerCase();
  const terms = searchInput.value.toLowerCase().split(/\s+/);
  return terms.every((term) => lowercaseText.includes(term));
}

/** A group with no verdicts matches only while every verdict is checked. */
function matchesCheckedVerdicts(groupItem) {
  const checkedVerdicts = getCheckedVerdicts();
  const groupVerdicts = groupItem.dataset.verdicts;
  if (!groupVerdicts) return checkedVerdicts.length === verdictCheckboxes.length;
  return checkedVerdicts.some((verdict) => groupVerdicts.includes(verdict));
}

/** Show the group of `button`, or a placeholder if `button` is undefined. */
function showGroup(button) {
  currentGroupButton?.removeAttribute("aria-current");
  currentGroupButton = button;
  if (!button) {
    main.replaceChildren(createTextElement("p", "No group matches."));
    return;
  }
  button.setAttribute("aria-current", "true");
  main.replaceChildren(document.getElementById(button.dataset.group).content.cloneNode(true));
  main.scrollTop = 0;
  for (const node of queryAll(".lineage .dag", main)) {
    node.setAttribute("tabindex", "0");
    node.setAttribute("role", "button");
  }
  for (const graph of queryAll(".lineage svg", main)) {
    const width = graph.width.baseVal.value;
    graph.style.cssText = `width: clamp(${width * MIN_GRAPH_SCALE}px, 100%, ${width}px); height: auto`;
  }
  filterCards();
}

/** Hide the cards of unchecked verdicts. Apply the search terms only if at least one card matches them. */
function filterCards() {
  const checkedVerdicts = getCheckedVerdicts();
  const cards = queryAll("article", main);
  const matchingCards = new Set(cards.filter((card) => matchesSearch(card.textContent)));
  for (const card of cards) {
    const isExcludedBySearch = matchingCards.size > 0 && !matchingCards.has(card);
    card.hidden = isExcludedBySearch || !checkedVerdicts.includes(card.dataset.verdict);
  }
}

function filterGroups() {
  for (const { parentElement: groupItem } of groupButtons) {
    groupItem.hidden = !matchesCheckedVerdicts(groupItem) || !matchesSearch(groupItem.dataset.search);
  }
  const visibleButtons = getVisibleGroupButtons();
  const status = document.getElementById("match-count");
  status.textContent = `${visibleButtons.length} of ${groupButtons.length} groups of linked DAGs`;
  if (visibleButtons.includes(currentGroupButton)) filterCards();
  else if (groupButtons.length > 0) showGroup(visibleButtons[0]);
}

/** Return the set of `nodeId` and the ids of its descendants, in breadth-first order. */
function findDownstreamIds(nodeId) {
  const edgesBySource = Map.groupBy(queryAll(".lineage .edge", main), (edge) => edge.dataset.from);
  const downstreamIds = new Set([nodeId]);
  // Iteration over a Set also visits the elements that are added meanwhile.
  for (const sourceId of downstreamIds) {
    for (const edge of edgesBySource.get(sourceId) ?? []) downstreamIds.add(edge.dataset.to);
  }
  return downstreamIds;
}

function describeAffectedDags(dagNames) {
  if (dagNames.length === 0) return "No DAG depends on it.";
  let list = dagNames.slice(0, MAX_LISTED_DAGS).join(", ");
  if (dagNames.length > MAX_LISTED_DAGS) list += ` and ${dagNames.length - MAX_LISTED_DAGS} more`;
  return `Affects ${list}.`;
}

function createDagDetails(nodeId) {
  const template = queryAll("template", main).find((candidate) => candidate.dataset.id === nodeId);
  if (!template) return createTextElement("p", "It is not in the scanned code.");
  return template.content.cloneNode(true);
}

/** Highlight what is downstream of `nodeId`, and open its details panel. */
function selectDag(nodeId) {
  const downstreamIds = findDownstreamIds(nodeId);
  for (const element of queryAll(".lineage .node, .lineage .edge", main)) {
    element.classList.toggle("selected", element.dataset.id === nodeId);
    element.classList.toggle("faded", !downstreamIds.has(element.dataset.id ?? element.dataset.from));
  }
  const [dagName, ...affectedNames] = [...downstreamIds]
    .filter((id) => id.startsWith(DAG_ID_PREFIX))
    .map((id) => id.slice(DAG_ID_PREFIX.length));
  const panel = document.getElementById("dag-details");
  panel.replaceChildren(
    createTextElement("h3", dagName),
    createTextElement("p", describeAffectedDags(affectedNames)),
    createDagDetails(nodeId),
  );
  panel.hidden = false;
  panel.scrollIntoView({ block: "nearest" });
}

function clearSelection() {
  for (const element of queryAll(".selected, .faded", main)) element.classList.remove("selected", "faded");
  document.getElementById("dag-details").hidden = true;
}

function toggleSelection(node) {
  if (node.classList.contains("selected")) clearSelection();
  else selectDag(node.dataset.id);
}

function toggleTheme() {
  const { style } = document.documentElement;
  let isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  if (style.colorScheme) isDark = style.colorScheme === "dark";
  style.colorScheme = isDark ? "light" : "dark";
}

/** Move the focus from a group button by `offset`, or from the search input to the current group. */
function moveGroupFocus(focusedElement, offset) {
  let button = currentGroupButton;
  if (focusedElement !== searchInput) {
    const visibleButtons = getVisibleGroupButtons();
    button = visibleButtons[visibleButtons.indexOf(focusedElement) + offset];
  }
  if (!button) return;
  showGroup(button);
  button.focus();
}

function handleClick({ target }) {
  if (target.closest("#groups button")) showGroup(target.closest("button"));
  else if (target.closest(".lineage .dag")) toggleSelection(target.closest(".dag"));
  else if (target.id === "theme") toggleTheme();
}

function handleKeyDown(event) {
  const { key, target } = event;
  if (key === "/" && target !== searchInput) {
    searchInput.focus();
  } else if ((key === "Enter" || key === " ") && target.matches(".lineage .dag")) {
    toggleSelection(target);
  } else if (key === "Escape" && main.querySelector(".selected")) {
    clearSelection();
  } else if (key in ARROW_KEY_OFFSETS && target.matches("#search, #groups button")) {
    moveGroupFocus(target, ARROW_KEY_OFFSETS[key]);
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener("click", handleClick);
document.addEventListener("keydown", handleKeyDown);
document.querySelector("nav").addEventListener("input", filterGroups);
filterGroups();
