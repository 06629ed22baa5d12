// Streamlit puts an open popover last in the page. Tab now steps into it, and Escape back out.
window.popoverKeys ??= event => {
  const button = document.querySelector('[data-testid="stPopoverButton"][aria-expanded="true"]');
  if (!button) return;
  if (event.key == "Escape") button.focus();
  if (event.key == "Tab" && !event.shiftKey && event.target == button) {
    event.preventDefault();
    const popover = document.querySelector('[data-testid="stPopoverBody"]');
    popover.querySelector('input:not([type="file"]), button:enabled').focus();
  }
};
addEventListener("keydown", window.popoverKeys, true);

// The second click of a double click would land on whichever button has moved into that place.
window.oneClick ??= event => {
  if (event.detail > 1 && event.target.closest('[data-testid="stButton"] button')) {
    event.stopImmediatePropagation();
  }
};
addEventListener("click", window.oneClick, true);

// Leaving a page or a tab ends the run that would take in what was just typed, so that click waits.
window.noteEdit ??= () => (window.hasNewEdit = true);
window.leaveAfterEdit ??= event => {
  const way = event.target.closest('header a, a[data-testid="stPageLink-NavLink"], [role="tab"]');
  if (!way || !event.isTrusted || !window.hasNewEdit || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  document.activeElement.blur();
  if (event.type != "click") return;
  const app = document.querySelector('[data-testid="stApp"]');
  const leave = (waited = 0) => {
    const isIdle = app.dataset.testScriptState == "notRunning";
    if (waited < 200 || (!isIdle && waited < 1500)) return setTimeout(leave, 50, waited + 50);
    window.hasNewEdit = false;
    way.click();
  };
  leave();
};
addEventListener("input", window.noteEdit, true);
for (const type of ["pointerdown", "mousedown", "pointerup", "click"]) {
  addEventListener(type, window.leaveAfterEdit, true);
}

// What a tab low on the screen opens would be out of sight, as is the answer under a phone's form.
window.bringIntoView ??= event => {
  const behavior = matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth";
  const tabs = event.target.closest('[role="tab"], .stButtonGroup')?.closest('[data-testid="stTabs"]');
  if (tabs && !tabs.closest(".st-key-controls") && tabs.getBoundingClientRect().top > innerHeight * 0.5) {
    tabs.style.minHeight = "70vh"; // The tab is empty until the server has drawn it.
    const main = tabs.closest('[data-testid="stMain"]');
    main.scrollBy({ top: tabs.getBoundingClientRect().top - innerHeight * 0.3, behavior });
  }
  if (event.target.closest(".to-answer")) {
    document.querySelector(".stColumn:has(.st-key-controls) + .stColumn").scrollIntoView({ behavior });
  }
};
addEventListener("click", window.bringIntoView, true);
