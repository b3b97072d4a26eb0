// Serves the mix-design study in the current folder, and uses its page as a visitor would.
// The test plugin must be in the study's folder `plugins`.
// The one argument is the path of the binary. tests/end_to_end/browser.rs runs this script.

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

const pozzolan = process.argv[2];
/** A data file gets this as a heading and as a cell. The page must show it as text, and never run it. */
const MARKUP = "<img src=x onerror=alert(1)>";

/** Starts a server. Port "0" picks a free port, and without a token the server makes one up. */
async function serve(port, token) {
  const env = { ...process.env, POZZOLAN_TOKEN: token };
  const options = { env, stdio: ["ignore", "pipe", "ignore"] };
  const server = spawn(pozzolan, ["serve", "--json", "--port", port, "--plugin-dir", "plugins"], options);
  process.on("exit", () => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  return { server, url: new URL(JSON.parse(line).url) };
}

/** Runs a command of the binary, and returns the rows that it prints. */
function rowsOf(...command) {
  return JSON.parse(execFileSync(pozzolan, [...command, "--format", "json"], { stdio: "pipe" }));
}

function waitForNodeState(page, node, state) {
  return page.locator(`#nodes [data-node=${node}] .state.${state}`).waitFor();
}

function waitUntilUpToDate(page) {
  return page.locator("#status", { hasText: "up to date" }).waitFor();
}

/** A mix that is typed into the form, with a decimal comma, gets the prediction of `pozzolan predict`. */
async function formEqualsTheCommand(page) {
  await page.getByLabel("cement kg/m3").focus();
  await page.keyboard.press("Control+A");
  await page.keyboard.type("301,5");
  await page.keyboard.press("Tab");
  await page.keyboard.type("12");
  const fields = page.locator("#fields input[name]");
  const names = await fields.evaluateAll((inputs) => inputs.map((input) => input.name));
  const values = await fields.evaluateAll((inputs) => inputs.map((input) => input.value.replace(",", ".")));
  assert.deepEqual(values.slice(0, 2), ["301.5", "12"]);

  // The page shows the command's numbers to four significant digits.
  fs.writeFileSync("one.csv", `${names.join(",")}\n${values.join(",")}`);
  const [row] = rowsOf("predict", "results/strength.model.parquet", "one.csv");
  const shown = (number) => Number(number.toPrecision(4));
  const interval = `90 % interval: ${shown(row.strength_lower)} to ${shown(row.strength_upper)}`;
  const hasText = `${shown(row.strength)}${interval}`;
  await page.locator(`[data-output=strength][data-value="${row.strength}"]`, { hasText }).waitFor();
  await page.locator("[data-action=explain]", { hasText: "cement = 301.5" }).waitFor();
  await page.locator("[data-action=nearest]", { hasText: "strength" }).waitFor();

  // No test has as much cement as this, and the page must say so.
  await page.getByLabel("cement kg/m3", { exact: true }).fill("900");
  await page.getByText("No test had such a value of cement").waitFor();
}

/** The test plugin's action `reserve` gets a panel, in which the markup of its labels stays text. */
async function aPluginsActionHasItsPanel(page) {
  const panel = page.locator("[data-action=reserve]");
  await panel.getByRole("heading", { name: "The <b>reserve</b>" }).waitFor();
  // The reserve is a strength of some tens of MPa less the required 1000.5, so it is between -900 and -999.
  await panel.getByLabel("Required <i>value</i>").fill("1000,5");
  await panel.locator("td", { hasText: /^[-−]9\d\d/ }).waitFor();
  await page.getByLabel("Look closer at").selectOption("co2 by inventory");
  await panel.getByText("co2 has no interval").waitFor();
  await page.locator("[data-action=explain]", { hasText: "Shapley values in kg" }).waitFor();
  await page.getByLabel("Look closer at").selectOption("strength");
}

/** A design is chosen from the chart of the best mixes, weighed out as a batch, and tried in the form. */
async function frontLeadsToTheFormAndToABatch(page) {
  const points = page.locator("#designs .point");
  const unfilteredCount = await points.count();
  const row = await points.last().getAttribute("data-row");
  await points.last().hover();
  await page.locator("#design", { hasText: `Design ${Number(row) + 1}` }).waitFor();
  await page.getByLabel("strength [MPa], at least").fill("40,5");
  assert.ok((await points.count()) < unfilteredCount);
  await page.getByLabel("Design", { exact: true }).press("Home");
  const chosen = Number(await page.locator("#designs .chosen").getAttribute("data-row"));
  const design = rowsOf("show", ".", "front")[chosen];
  assert.ok(design.strength >= 40.5);

  // The batch is 25 litres by default, which is 0.025 m3. A mass has four digits.
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Batch sheet").press("Enter"),
  ]);
  const weighed = Number(fs.readFileSync(await download.path(), "utf8").match(/^cement,([\d.]+)/m)[1]);
  assert.ok(Math.abs(weighed - design.cement * 0.025) < 0.006);
  await page.getByText("Try it in the form").press("Enter");
  await page.locator(`[data-output=strength][data-value="${design.strength_uncorrected}"]`).waitFor();
}

/** A new file adds a row to the study's 1030 tests, and the page shows it without a reload. */
async function newDataArrivesAndStaysText(page) {
  await page.locator("#nodes [data-node=tests] button").press("Enter");
  await page.getByText("Rows 1 to 50 of 1030").waitFor();
  const [header, first] = fs.readFileSync("data/strength.csv", "utf8").split(/\r?\n/);
  fs.writeFileSync("data/strength-new.csv", `${header},${MARKUP}\n${first},${MARKUP}\n`);
  await page.getByText("Rows 1 to 50 of 1031").waitFor();
  await page.locator("#nodes [data-node=tests]", { hasText: "data/strength-new.csv is new" }).waitFor();
  await page.locator("#node th button", { hasText: "onerror" }).press("Enter");
  await page.locator("#node th[aria-sort=ascending]").waitFor();
  assert.ok((await page.locator("#node tbody tr").first().textContent()).includes(MARKUP));
  assert.equal(await page.locator("#node img").count(), 0);
  await page.locator("#runs tbody tr").nth(1).waitFor();
  await waitUntilUpToDate(page);
}

/** Choosing another learner runs only the nodes that depend on it, and leaves the pipeline's file alone. */
async function swappingTheLearnerRunsOnlyWhatFollows(page) {
  const before = fs.readFileSync("pipeline.yaml", "utf8");
  await page.getByLabel("learner", { exact: true }).selectOption("forest");
  await page.locator("#command", { hasText: "--set learner=forest" }).waitFor();
  await waitUntilUpToDate(page);
  const rowsThatRan = page.locator("#nodes tr:has(.ran)");
  const ran = await rowsThatRan.evaluateAll((rows) => rows.map((row) => row.dataset.node));
  assert.deepEqual(ran.sort(), ["beeswarm", "drivers", "front", "pareto", "parity", "strength"]);
  assert.equal(fs.readFileSync("pipeline.yaml", "utf8"), before);
  assert.ok(await page.getByLabel("data", { exact: true }).isDisabled());
  await page.locator("#graph [data-node=pareto]").click();
  await page.locator("#node img").evaluate((image) => image.decode());
}

/** A node that fails, and then a mistake in the pipeline, are each shown with their cause. */
async function aFailureShowsItsCause(page) {
  const good = fs.readFileSync("pipeline.yaml", "utf8");
  fs.writeFileSync("pipeline.yaml", good.replace(/0\.3 <= water.*/, "volume >= 50"));
  await waitForNodeState(page, "front", "failed");
  await page.getByText("See why front failed").press("Enter");
  await page.locator("#node .failure", { hasText: "volume >= 50" }).waitFor();
  fs.writeFileSync("pipeline.yaml", good.replace("model.fit", "model.fitt"));
  await page.locator("#trouble", { hasText: "did you mean `model.fit`?" }).waitFor();
  await page.locator("#predictions .stale").first().waitFor();
  await page.locator("#summary .findings .stale").first().waitFor();
  fs.writeFileSync("pipeline.yaml", good);
  await waitUntilUpToDate(page);
}

/** No other local server is sent the token, and a second Pozzolan server works beside the first. */
async function theTokenStaysWithThePage(context, url) {
  // Browsers share cookies between the ports of one host, so another local server might be sent the token.
  const neighbour = http.createServer((request, reply) => {
    reply.end(`cookies: ${request.headers.cookie ?? "none"}`);
  });
  await once(neighbour.listen(0, url.hostname), "listening");
  const tab = await context.newPage();
  await tab.goto(`http://${url.hostname}:${neighbour.address().port}/`);
  await tab.getByText("cookies: none").waitFor();
  await tab.goto(url.origin);
  await tab.getByText("This page needs its token").waitFor();
  const second = await serve("0");
  await tab.goto(second.url.href);
  await waitUntilUpToDate(tab);
  second.server.kill("SIGKILL");
  await tab.close();
  neighbour.close();
}

/** Returns a list that collects script errors, dialogs, reloads and requests to any other origin. */
function collectSurprises(page, url) {
  const surprises = [];
  for (const event of ["pageerror", "dialog", "load"]) {
    page.on(event, (detail) => surprises.push(`${event}: ${detail}`));
  }
  page.on("request", (request) => {
    if (!request.url().startsWith(url.origin)) surprises.push(request.url());
  });
  return surprises;
}

/** The page says when its server is gone or has a new token, and goes on once the old token is back. */
async function thePageOutlivesItsServer(page, server, url) {
  server.kill("SIGKILL");
  await page.locator("#status", { hasText: "not connected" }).waitFor();
  await page.getByLabel("cement kg/m3", { exact: true }).fill("222");
  await page.locator("#predictions .error").waitFor();
  const withNewToken = await serve(url.port);
  await page.locator("#trouble", { hasText: "with a new token" }).waitFor();
  withNewToken.server.kill("SIGKILL");
  await once(withNewToken.server, "exit");
  await serve(url.port, url.searchParams.get("token"));
  await waitUntilUpToDate(page);
  await page.locator("[data-action=explain]", { hasText: "cement = 222" }).waitFor();
  assert.equal(await page.getByLabel("learner", { exact: true }).inputValue(), "boosting");
}

async function main() {
  const { server, url } = await serve("0");
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  const context = await browser.newContext();
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  await page.goto(url.href);
  const surprises = collectSurprises(page, url);
  await waitUntilUpToDate(page);

  await theTokenStaysWithThePage(context, url);
  await formEqualsTheCommand(page);
  await aPluginsActionHasItsPanel(page);
  await frontLeadsToTheFormAndToABatch(page);
  await newDataArrivesAndStaysText(page);
  await swappingTheLearnerRunsOnlyWhatFollows(page);
  await aFailureShowsItsCause(page);
  await thePageOutlivesItsServer(page, server, url);

  // On a screen as narrow as a phone's, the page must not scroll sideways.
  await page.setViewportSize({ width: 375, height: 700 });
  assert.equal(await page.locator("html").evaluate((root) => root.scrollWidth), 375);
  assert.deepEqual(surprises, []);
  await browser.close();
  console.log("every step held");
}

main().then(() => process.exit(0), (error) => {
  console.error(error);
  process.exit(1);
});
