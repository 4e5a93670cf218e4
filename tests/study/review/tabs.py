"""A browser's tab, as a coder uses it."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


class Tab:
    def __init__(self, page):
        self.page = page

    def __getitem__(self, name):
        return expect(self.page.locator(f"#{name}"))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def go_to(self, time_s):
        self.saved()
        self.page.fill("#clock", str(time_s))
        self.press("Enter")

    def saved(self):
        self["saving"].to_have_text("✓ Saved")

    def shows(self, *labels):
        """Assert the timeline's segments, each given as its label and its state."""
        self.page.wait_for_function(
            "(wanted) => [...document.querySelectorAll('.segment')].map((box) => box.title).join() === wanted.join()",
            arg=list(labels),
        )

    def drag(self, from_s, to_s):
        self.saved()
        box = self.page.locator(".segments").bounding_box()
        self.page.mouse.move(box["x"] + box["width"] * from_s / 8, box["y"] + 25)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"] * to_s / 8, box["y"] + 25, steps=3)
        self.page.mouse.up()
