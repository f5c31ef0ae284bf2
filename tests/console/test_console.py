"""The console, as someone on call uses it."""

import os
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from browser import start_browser
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from shop import BUYERS, LONG_NUMBER, MARKUP, ODD_IID, change, shop, wait_for


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><title>Another origin</title><body>")

    def log_message(self, *_):
        pass


class Console(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shop = shop()
        cls.url = cls.shop.server.url
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        if folder := os.environ.get("IIDFINDER_SCREENSHOTS"):
            self.browser.save_screenshot(f"{Path(folder) / self._testMethodName}.png")
        complaints = [
            entry["message"]
            for entry in self.browser.get_log("browser")
            if entry["source"] in ("javascript", "security")
        ]
        self.assertEqual(complaints, [])

    def text(self, selector="main"):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return "\n".join(self.browser.execute_script(script, selector))

    def expect(self, text, selector="main"):
        try:
            wait_for(lambda: text in self.text(selector))
        except TimeoutError:
            self.assertIn(text, self.text(selector))

    def visit(self, page, text):
        self.browser.get(f"{self.url}/#{page}")
        self.expect(text)

    def click(self, text):
        self.browser.find_element(By.PARTIAL_LINK_TEXT, text).click()

    def fill(self, selector, text):
        field = self.browser.find_element(By.CSS_SELECTOR, selector)
        field.clear()
        field.send_keys(text)

    def why(self, table, key, iid=""):
        Select(self.browser.find_element(By.CSS_SELECTOR, "#why select")).select_by_visible_text(
            table
        )
        self.fill("#why [name=key]", key)
        self.fill("#why [name=iid]", iid + "\n")

    def test_overview_draws_the_tree_and_follows_the_stream(self):
        self.visit("overview", "Throughput")
        self.expect("Running", "#state")
        self.assertEqual(self.text(".tree ul ul ul .node b"), "product")
        self.expect("4 orphans", ".tree")
        self.expect("1 unused", ".tree")
        wait_for(lambda: self.text(".plot .times"))
        self.assertNotIn("42 rows", self.text(".tree"))
        self.shop.produce([change("address", id=id, customer_id=2) for id in range(100, 141)])
        self.expect("42 rows", ".tree")
        peak = "return [...document.querySelectorAll('.plot title')].map((e) => e.textContent)"
        wait_for(
            lambda: any(
                "messages/s" in tip and not tip.endswith(": 0 messages/s")
                for tip in self.browser.execute_script(peak)
            )
        )

    def test_asks_nothing_of_any_other_origin(self):
        self.visit("overview", "Throughput")
        script = "return performance.getEntriesByType('resource').map((entry) => entry.name)"
        addresses = self.browser.execute_script(script)
        self.assertIn(f"{self.url}/console.css", addresses)
        self.assertEqual([each for each in addresses if not each.startswith(self.url + "/")], [])

    def test_says_why_a_row_is_not_on_an_instance(self):
        self.visit("overview", "Throughput")
        for question, answer in (
            (("orders", "101", "1"), "It is on Customer 1."),
            (("orders", "102", "1"), "It is on Customer 2, not on Customer 1."),
            (("orders", "104", "3"), "customer id = 3, which was deleted"),
            (("orders", "105"), "NULL links to nothing"),
            (("orders", "999"), "no such row"),
            (("customer", "3"), "It was deleted"),
            (("product", "7", str(BUYERS[-1])), f"It is on Customer {BUYERS[-1]}."),
            (("product", "7", "2"), "and others, not on Customer 2."),
            (("order_line", "1:103"), "Its ancestor orders id = 103 waits for customer id = 404"),
        ):
            self.why(*question)
            self.expect(answer, ".notice")

    def test_browses_instances_by_page_and_leads_to_a_row(self):
        self.visit("instances?iid=1", "Harbour Cafe")
        self.assertEqual(self.text().count("Espresso beans"), 1)
        self.assertEqual(self.text().count("by phone"), 2)
        self.browser.find_element(By.LINK_TEXT, "2").click()  # a line, whose key has two columns
        self.expect("It is on Customer 1.", ".notice")
        self.browser.back()
        self.expect("Harbour Cafe")
        self.click("Next")
        self.expect(ODD_IID, ".iids")
        self.fill("aside input", "..\n")
        self.expect("Dots")
        self.fill("aside input", "404\n")
        self.expect('Customer has no instance "404"')

    def test_syncs_an_instance(self):
        self.visit("instances?iid=1", "Harbour Cafe")
        self.browser.find_element(By.XPATH, "//button[.='Sync now']").click()
        self.expect("Synced: the instance is current.")

    def test_lists_orphans_by_parent(self):
        self.visit("orphans", "customer id = 404")
        self.click("1:103")
        self.expect("It is an orphan.")

    def expect_markup_as_text(self, text):
        self.expect(text)
        self.assertEqual(self.browser.find_elements(By.CSS_SELECTOR, "main :is(img, script)"), [])
        self.assertIn("iidfinder", self.browser.title)

    def test_row_text_stays_text_and_numbers_keep_their_digits(self):
        self.visit("instances?iid=2", "Station Kiosk")
        self.fill("aside input", ODD_IID + "\n")
        self.expect_markup_as_text(MARKUP)
        self.expect("<i>column</i>", "th")
        self.expect(str(LONG_NUMBER), "td")
        self.visit("orphans", "customer id = 404")
        self.expect_markup_as_text(MARKUP)
        self.click("<img src=x")
        self.expect("The store has no such row.")
        self.expect_markup_as_text("<img src=x")

    def test_shows_dead_letters_with_reasons_and_bytes(self):
        self.visit("dead-letters", "shop.public.orders[0]@")
        self.click("key")
        self.expect_markup_as_text("<script>document.title='run'</script>")

    def test_asks_for_the_token_and_says_when_the_server_has_gone(self):
        token = self.shop.folder / "token"
        token.write_text("0123456789abcdef\n")
        server = self.shop.serve("--token-file", token)
        self.browser.get(server.url)
        self.expect("Locked", "#state")
        self.fill("#sign-in input", "wrong\n")
        self.expect("That is not the token.", "#sign-in")
        self.assertEqual(self.text(), "")
        self.fill("#sign-in input", "0123456789abcdef\n")
        self.expect("Throughput")
        server.stop()
        self.expect("The server does not answer", "#trouble")

    def count(self, name):
        lines = self.shop.server.ask("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def test_a_page_of_another_origin_can_neither_read_nor_change(self):
        other = ThreadingHTTPServer(("127.0.0.1", 0), BlankPage)
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(other.server_close)
        self.addCleanup(other.shutdown)
        self.browser.get(f"http://127.0.0.1:{other.server_port}/")
        wait_for(self.shop.has_settled)
        calls = self.count("iidfinder_function_calls_total")
        refusals = self.count('iidfinder_http_responses_total{status="4xx"}')
        sync = "/v1/sync/Customer/1?mode=force"
        outcomes = self.browser.execute_script(
            """
            const [url, sync] = arguments;
            const instance = `${url}/v1/instances/Customer/1`;
            const tried = (...request) => fetch(...request).then((r) => r.text(), () => "failed");
            const add = (tag, members) =>
              document.body.appendChild(Object.assign(document.createElement(tag), members));
            const loaded = (node) => new Promise((end) => {
              node.onload = () => end("loaded");
              node.onerror = () => end("failed");
            });
            return (async () => {
              const outcomes = [
                await tried(instance),
                await tried(instance, { mode: "no-cors" }),
                await tried(url + sync, { method: "POST" }),
                await tried(url + sync, { method: "POST", mode: "no-cors" }),
                await loaded(add("script", { src: instance })),
              ];
              await loaded(add("iframe", { src: url }));
              const frame = add("iframe", { name: "frame" });
              const posted = loaded(frame);
              add("form", { method: "POST", action: url + sync, target: "frame" }).submit();
              await posted;
              return outcomes;
            })();
            """,
            self.url,
            sync,
        )
        self.assertEqual(outcomes, ["failed"] * 5)
        self.assertEqual(self.count('iidfinder_http_responses_total{status="4xx"}'), refusals + 7)
        self.assertEqual(self.count("iidfinder_function_calls_total"), calls)
        self.shop.server.ask(sync, "POST")
        self.assertEqual(self.count("iidfinder_function_calls_total"), calls + 1)
        self.browser.get_log("browser")  # it complains of each attempt

        self.browser.execute_script("location = arguments[0]", f"{self.url}/#orphans")
        self.expect("customer id = 404")  # a link from an alert still works
