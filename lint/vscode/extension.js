// Starts `typedburr server` from the project's Python environment. The server does the rest.

const { execFile } = require("node:child_process");
const { existsSync } = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

// Without -P, Python would import a module of the project in place of a library of that name.
const SERVER = ["-P", "-m", "typedburr", "server"];
const USES_TYPEDBURR = /^[ \t]*(?:from|import)[ \t]+(?:typed)?burr\b/m;
const IS_WINDOWS = process.platform === "win32";

let client;
let output;
let environments; // the Python extension's, if that is installed
let complaint; // why no server runs, until the user has been told
let restarts = Promise.resolve();

async function activate(context) {
  output = vscode.window.createOutputChannel("typedburr");
  const python = vscode.extensions.getExtension("ms-python.python");
  environments = (await python?.activate())?.environments;
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("typedburr.restart", restart),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("typedburr")) restart();
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => client || restart()),
    vscode.workspace.onDidOpenTextDocument(complain),
    vscode.workspace.onDidSaveTextDocument(complain),
  );
  if (environments) {
    context.subscriptions.push(environments.onDidChangeActiveEnvironmentPath(restart));
  }
  await restart();
}

async function deactivate() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.dispose();
}

function restart() {
  restarts = restarts.then(deactivate).then(start).catch(log);
  return restarts;
}

// One server serves all folders, since it reads the project's files and imports none of them.
async function start() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const found = await Promise.all((folders.length ? folders : [undefined]).map(interpreterOf));
  const interpreters = [...new Set(found)];
  complaint = undefined;
  for (const command of interpreters) {
    if (await hasServer(command)) {
      const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "python" }));
      documentSelector.push({ notebook: "*", language: "python" });
      const options = { documentSelector, outputChannel: output };
      client = new LanguageClient("typedburr", { command, args: SERVER }, options);
      return client.start();
    }
  }
  complaint =
    `typedburr is not installed in ${interpreters.join(" or ")}, or is too old to have a ` +
    "language server. Install it there, or choose another interpreter.";
  vscode.workspace.textDocuments.forEach(complain);
}

async function interpreterOf(folder) {
  const root = folder?.uri.fsPath ?? "";
  const named = vscode.workspace.getConfiguration("typedburr", folder).get("interpreter");
  if (named) {
    const command = named.replace("${workspaceFolder}", () => root);
    return path.basename(command) === command ? command : path.resolve(root, command);
  }
  const active = environments?.getActiveEnvironmentPath(folder);
  const selected = active && (await environments.resolveEnvironment(active));
  if (selected?.executable.uri) return selected.executable.uri.fsPath;
  const program = IS_WINDOWS ? "Scripts/python.exe" : "bin/python";
  const local = root ? [".venv", "venv"].map((name) => path.join(root, name, program)) : [];
  return local.find(existsSync) ?? (IS_WINDOWS ? "python" : "python3");
}

function hasServer(command) {
  return promisify(execFile)(command, [...SERVER, "--help"]).then(() => true, log);
}

// Only once a file uses typedburr: most Python projects have no need of it.
async function complain(document) {
  if (!complaint || document.languageId !== "python") return;
  if (!USES_TYPEDBURR.test(document.getText())) return;
  const message = complaint;
  complaint = undefined;
  const choice = await vscode.window.showErrorMessage(message, "Try Again", "Choose Interpreter");
  if (choice === "Try Again") {
    restart();
  } else if (choice && environments) {
    vscode.commands.executeCommand("python.setInterpreter");
  } else if (choice) {
    vscode.commands.executeCommand("workbench.action.openSettings", "typedburr.interpreter");
  }
}

function log(error) {
  output.appendLine(String(error));
}

module.exports = { activate, deactivate };
