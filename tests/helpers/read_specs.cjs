// Prints what @salesforce/agents, whose folder is the argument, makes of the specs in the working folder.
const folder = process.argv[2];
const { AgentTest } = require(`${folder}/lib/index.js`);
const { validateNgtSpec, convertToTestingMetadata, buildTestingMetadataXml } = require(`${folder}/lib/agentTest.js`);

const read = (name) => new AgentTest({ specPath: `${name}.yaml` }).getTestSpec();
Promise.all(["awkward", "legacy", "studio"].map(read)).then(([awkward, legacy, studio]) => {
  validateNgtSpec(studio, { isMultiAgent: false });
  console.log(JSON.stringify({ awkward, legacy, studioXml: buildTestingMetadataXml(convertToTestingMetadata(studio)) }));
});
