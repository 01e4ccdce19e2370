// One job through @salesforce/agents: node peer.cjs JOB SOURCE DESTINATION
const fs = require("node:fs");
const { AgentTest, convertTestResultsToFormat } = require("@salesforce/agents");

const [job, source, destination] = process.argv.slice(2);
const jobs = {
  yaml: () => new AgentTest({ mdPath: source }).writeTestSpec(destination),
  xml: () => new AgentTest({ specPath: source }).writeMetadata(destination),
  junit: async () => {
    const results = JSON.parse(fs.readFileSync(source, "utf8"));
    fs.writeFileSync(destination, await convertTestResultsToFormat(results, "junit"));
  },
};
jobs[job]();
