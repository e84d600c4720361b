// The table of a panel's series. Only one page of it is ever in the document.

const PAGE = 15;

function pageThrough(section) {
  const all = JSON.parse(section.querySelector(":scope > script").textContent);
  const [search, body, count] = ["input", "tbody", "output"].map((tag) => section.querySelector(tag));
  const [previous, next] = section.querySelectorAll(".pager button");
  const names = Number(section.querySelector("table").className.replace("names-", ""));

  function show(first) {
    const wanted = search.value.toLowerCase();
    const rows = all.filter((row) => row.slice(0, names).join(" ").toLowerCase().includes(wanted));
    const page = rows.slice(first, first + PAGE);
    body.replaceChildren();
    for (const row of page) {
      const line = add(body, "tr");
      for (const cell of row) add(line, "td", {}, cell);
    }
    count.value = page.length ? `${first + 1}–${first + page.length} of ${rows.length.toLocaleString("en")}` : "None";
    previous.disabled = first === 0;
    next.disabled = first + PAGE >= rows.length;
    previous.onclick = () => show(first - PAGE);
    next.onclick = () => show(first + PAGE);
  }

  search.hidden = count.parentElement.hidden = all.length <= PAGE;
  search.oninput = () => show(0);
  show(0);
}

document.querySelectorAll("#series").forEach(pageThrough);
