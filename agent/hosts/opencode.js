// Gives OpenCode the team's memory: it runs the hooks in ../wikimem.json, and adds the MCP server named there.
import { exec } from "node:child_process";
import { readFileSync } from "node:fs";

const MISSING = "wikimem is not installed or failed, so the memory files of this project were not checked.";

export const Wikimem = async ({ client, directory }) => {
  const { hooks = {}, mcpServers = {} } = JSON.parse(readFileSync(new URL("../wikimem.json", import.meta.url), "utf8"));
  const isHeadless = process.argv[2] === "run";
  const sessions = new Map();
  let finishing;

  // OpenCode hides an error's message, so the person is told here. The delay keeps its own toast from replacing ours.
  const tell = (message, variant) => {
    const toast = () => client.tui.showToast({ body: { message, variant, duration: 30000 } }).catch(() => {});
    if (isHeadless) console.error(message);
    else setTimeout(toast, 1000);
  };

  const runOne = ({ command, timeout }, input) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: timeout * 1000, maxBuffer: 2 ** 26, windowsHide: true };
      const child = exec(command, options, (error, output) => {
        try {
          if (error) throw error;
          resolve(JSON.parse(output || "{}"));
        } catch {
          const isStart = input.hook_event_name === "SessionStart";
          resolve(isStart ? { systemMessage: MISSING, hookSpecificOutput: { additionalContext: MISSING } } : {});
        }
      });
      child.stdin.on("error", () => {}).end(JSON.stringify(input));
    });

  const run = async (event, session, fields = {}) => {
    const input = { hook_event_name: event, cwd: directory, ...session.ids, ...fields };
    const chosen = (hooks[event] ?? []).filter(({ matcher }) => matcher?.split("|").includes(input.tool_name) ?? true);
    const answers = await Promise.all(chosen.map((hook) => runOne(hook, input)));
    const all = (pick) => answers.map(pick).filter(Boolean).join("\n\n");
    const notice = all((answer) => answer.systemMessage);
    if (notice) tell(notice, "warning");
    return { context: all((it) => it.hookSpecificOutput?.additionalContext), block: all((it) => it.reason) };
  };

  const start = async (session, source) =>
    (await run(session.ids.agent_id ? "SubagentStart" : "SessionStart", session, { source })).context;

  const open = async (id) => {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    const session = { ids: parent ? { session_id: parent, agent_id: id } : { session_id: id } };
    session.brief = start(session, "resume"); // A new session is one that resumes nothing.
    sessions.set(id, session);
    return session;
  };

  const stop = async (id, session) => {
    const { message, wasAsked, model, agent } = session;
    Object.assign(session, { message: undefined, wasAsked: false });
    const { block } = await run("Stop", session, { last_assistant_message: message, stop_hook_active: wasAsked });
    if (!block) return;
    session.wasAsked = true;
    await client.session.prompt({ path: { id }, body: { model, agent, parts: [{ type: "text", text: block }] } });
  };

  return {
    async config(config) {
      for (const [name, { command, args }] of Object.entries(mcpServers)) {
        config.mcp = { [name]: { type: "local", command: [command, ...args], timeout: 30000 }, ...config.mcp };
      }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const session = sessions.get(sessionID) ?? (await open(sessionID));
      Object.assign(session, { model: message.model, agent: message.agent });
      await session.brief;
      if (session.ids.agent_id) return;
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      const { context, block } = await run("UserPromptSubmit", session, { prompt });
      if (block) {
        tell(block, "error");
        throw new Error(block);
      }
      if (context) {
        const id = `${parts.at(-1)?.id ?? "prt_" + message.id}w`; // Parts are ordered by their ids.
        parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
      }
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const brief = await sessions.get(sessionID)?.brief;
      if (brief && !system[0]?.startsWith("You are a title generator")) system.push(brief);
    },

    async "tool.execute.after"({ sessionID, tool, args }, result) {
      const session = sessions.get(sessionID);
      const { context } = session ? await run("PostToolUse", session, { tool_name: tool, tool_input: args }) : {};
      if (context) result.output += `\n\n${context}`;
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      if (sessions.has(sessionID)) sessions.get(sessionID).message = text;
    },

    async event({ event: { type, properties } }) {
      const session = sessions.get(properties?.sessionID);
      if (!session) return;
      if (type === "session.compacted") session.brief = start(session, "compact");
      if (type === "session.error") session.message = undefined; // Also when the person interrupts.
      if (type === "session.idle" && session.message && !session.ids.agent_id) {
        finishing = stop(properties.sessionID, session).catch(() => {});
      }
    },

    async dispose() {
      await finishing;
    },
  };
};
