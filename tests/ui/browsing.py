"""Serving the UI on loopback, and reading its pages."""

import socket
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def serving(app):
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
    server.force_exit = True
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def settled(page):
    """Once the details are those of the step that the timeline has selected."""
    page.wait_for_function(
        """() => {
          const details = document.querySelector("#details:not([aria-busy])");
          const row = document.querySelector('.entry[aria-selected="true"]');
          return details && row && details.dataset.entry === row.dataset.entry;
        }"""
    )
    return page


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def section(page, title):
    return page.locator(f'.section:has(> summary:text-is("{title}")) > div')


def unfold(page, title):
    if not section(page, title).is_visible():
        page.click(f'.section > summary:text-is("{title}")')
        section(page, title).wait_for()
    return section(page, title)


def lines(page, title):
    found = section(page, title).locator(".line").all_inner_texts()
    return [" ".join(line.split()) for line in found]


def press(page, *keys):
    """Gives the title of the entry that is then shown."""
    for key in keys:
        page.keyboard.press(key)
    return settled(page).inner_text(".heading h2 span:first-child")


def click(page, selector):
    """Of something that leads to another entry or run."""
    before = page.evaluate("location.hash")
    page.click(selector)
    page.wait_for_function("before => location.hash !== before", arg=before)
    page.evaluate("new Promise(requestAnimationFrame)")
    return settled(page)
