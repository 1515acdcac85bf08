// Written by `aisquare agents connect`, which replaces any change made here.
// It forwards events to `aisquare hook`, and gives the model what comes back.
import { spawn } from "node:child_process"

const { client: connected, program, timeoutMs } = SETTINGS
// Kilo also loads a project's opencode plugins.
const agent = /kilo[^/\\]*$/i.test(process.execPath) ? "kilo" : connected
const WAKE = 2
const WATCHED = new Set(["bash", "background_process", "edit", "write", "multiedit", "patch", "apply_patch"])
const argv = process.argv.slice(2)
// `run` exits with its turn, so there is nobody to wake.
const attended = !argv.includes("run")
// The user's copy and a project's may both be loaded. The first one serves.
const served = (globalThis[Symbol.for("aisquare.served")] ??= new WeakSet())

// Resolves to the text for the model, which is empty after any failure.
function hook(name, payload, signal) {
  return new Promise((resolve) => {
    const waits = name === "wait"
    const words = [...program.slice(1), "hook", name, `--agent=${agent}`]
    const stdio = waits ? ["pipe", "ignore", "pipe"] : ["pipe", "pipe", "ignore"]
    const child = spawn(program[0], words, { stdio, signal, windowsHide: true })
    const giveUp = () => (child.kill("SIGKILL"), resolve(""))
    const timer = waits ? undefined : setTimeout(giveUp, timeoutMs)
    const finish = (text) => (clearTimeout(timer), resolve(text))
    let said = ""
    child.on("error", () => finish(""))
    // Usage errors also exit with 2, and are no reason to wake anybody.
    const succeeded = (code) => (waits ? code === WAKE && said.startsWith("<aisquare") : code === 0)
    child.on("close", (code) => finish(succeeded(code) ? said.trim() : ""))
    child[waits ? "stderr" : "stdout"].setEncoding("utf8").on("data", (text) => (said += text))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  }).catch(() => "")
}

class Refusal extends Error {}

const joined = (...texts) => texts.filter(Boolean).join("\n")

async function server({ client, directory }) {
  if (served.has(client)) return {}
  served.add(client)
  const sessions = new Map()

  function sessionOf(id, created) {
    if (!sessions.has(id)) sessions.set(id, meet(id, created))
    return sessions.get(id)
  }

  // A subagent has a session of its own here, and acts for its parent on the bus.
  async function meet(id, created) {
    const late = new Promise((resolve) => setTimeout(resolve, timeoutMs).unref())
    const asked = async () => (await client.session.get({ path: { id } })).data
    const info = created ?? (await Promise.race([asked().catch(() => {}), late])) ?? {}
    const parent = info.parentID && (await sessionOf(info.parentID))
    const facts = {
      sessionID: parent ? parent.facts.sessionID : id,
      subagent: Boolean(parent),
      directory: info.directory ?? directory,
      pid: process.pid,
      attended,
    }
    const source = created ? "startup" : "resume"
    return { id, facts, source, permission: info.permission, queue: Promise.resolve() }
  }

  // One at a time, so that a slow stop cannot overtake the next prompt.
  function tell(session, name, more) {
    return (session.queue = session.queue.then(() => hook(name, { ...session.facts, ...more })))
  }

  function brief(session, source) {
    session.started = true
    return tell(session, session.facts.subagent ? "subagent-start" : "session-start", { source })
  }

  async function rest(session) {
    const { closingWords, interrupted } = session
    session.busy = false
    session.waiter?.abort()
    let text = await tell(session, "stop", { closingWords, interrupted })
    if (!text && attended && !interrupted && !session.busy) {
      session.waiter = new AbortController()
      text = await hook("wait", session.facts, session.waiter.signal)
    }
    // Without the last message's settings, a session in plan mode would wake able to edit.
    const body = { ...session.settings, parts: [{ type: "text", text }] }
    if (text) await client.session.promptAsync({ path: { id: session.id }, body })
  }

  async function end(session) {
    session.waiter?.abort()
    sessions.delete(session.id)
    if (session.started && !session.facts.subagent) await tell(session, "session-end")
  }

  const needsPerson = (session, about) => tell(session, "notification", { about })
  const events = {
    "session.created": () => {},
    "session.deleted": end,
    "session.error": (session) => (session.interrupted = true),
    "session.status": (session, { status }) => (session.busy ||= status.type === "busy"),
    "session.idle": (session) => session.busy && !session.facts.subagent && rest(session),
    "session.compacted": (session) => {
      session.interrupted = false
      session.briefing = brief(session, "compact")
    },
    "permission.asked": needsPerson,
    "question.asked": needsPerson,
  }

  const hooks = {
    event: async ({ event: { type, properties } }) => {
      const id = events[type] && (properties.sessionID ?? properties.info?.id)
      const created = type === "session.created" ? properties.info : undefined
      if (id) await events[type](await sessionOf(id, created), properties)
    },
    "chat.message": async ({ sessionID, variant }, { message, parts }) => {
      const session = await sessionOf(sessionID)
      session.settings = { agent: message.agent, model: message.model, variant }
      Object.assign(session, { busy: true, interrupted: false, closingWords: "" })
      const briefing = await (session.started ? session.briefing : brief(session, session.source))
      session.briefing = undefined
      const texts = parts.filter((part) => part.type === "text")
      const prompt = { parts: texts, argv: attended ? [] : argv, permission: session.permission }
      const news = session.facts.subagent ? "" : await tell(session, "user-prompt-submit", prompt)
      const text = joined(briefing, news)
      // Parts are ordered by id, so this one follows what the user wrote.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}z`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    // After a compaction the turn goes on with no message to carry the new briefing.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = await (await sessions.get(sessionID))?.briefing
      if (briefing) system.push(briefing)
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      ;(await sessionOf(sessionID)).closingWords = text
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      if (!WATCHED.has(tool)) return
      const reason = await tell(await sessionOf(sessionID), "pre-tool-use", { tool, args })
      if (reason) throw new Refusal(reason)
    },
    "tool.execute.after": async ({ sessionID, tool, args }, output) => {
      const call = { tool, args: WATCHED.has(tool) || tool === "read" ? args : {}, exit: output?.metadata?.exit }
      const text = await tell(await sessionOf(sessionID), "post-tool-use", call)
      if (text && Array.isArray(output.content)) output.content.push({ type: "text", text })
      else if (text) output.output = joined(output.output, text)
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.AISQUARE_SESSION = (await sessionOf(sessionID)).facts.sessionID
    },
    dispose: () => Promise.all([...sessions.values()].map(async (known) => end(await known))),
  }
  // Any other exception would fail the user's turn.
  const guarded = (run) => async (input, output) => {
    try {
      await run(input, output)
    } catch (problem) {
      if (problem instanceof Refusal) throw problem
    }
  }
  return Object.fromEntries(Object.entries(hooks).map(([name, run]) => [name, guarded(run)]))
}

export default { id: "aisquare", server }
