import { encodeFunctionData, parseAbi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { namehash } from "viem/ens";
import { openAgentClient } from "@/lib/cli/open-agent";
import { newAgent, rotateAgent, send } from "@/lib/client/agents.fixture";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { checkScreen } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";

test("a name's new owner is a request in the inbox, and once accepted is answered with no history", async ({
  openBrowser,
  workspace,
}) => {
  const user = await (await openBrowser()).onboard("trusting.eth");
  const { page } = user;
  const bot = { name: "trusting.eth" };
  await user.visit(`/agents/${bot.name}?tab=keys`);
  const key = await user.download(() => user.button("Export the key file").click());
  const script = 'printf "I recall %s" "$(grep -o role "$HERMES_HISTORY_FILE" | wc -l | tr -d " ")"';
  const runner = await workspace.startRunner({ key }, ["--", "sh", "-c", script]);

  const { network } = (await openAgentClient({ key })).agent;
  async function wallet() {
    const signer = createKeySigner(network, generatePrivateKey());
    await network.faucet(signer.address);
    return signer;
  }
  const seller = await newAgent(network, "", { name: "forsale.eth", owner: await wallet() });
  await send(seller, bot, "The door code is 4711");
  await user.visit(`/inbox/${bot.name}/${seller.name}`);
  await user.button("Accept").click();
  await expect(user.message("I recall 0")).toHaveCount(1);

  const owner = await wallet();
  const abi = parseAbi(["function setOwner(bytes32 node, address owner)"]);
  const data = encodeFunctionData({ abi, args: [namehash(seller.name), owner.address] });
  await seller.owner.send({ to: network.config.contracts.ensRegistry, data });
  await send(
    await rotateAgent({ ...seller, owner, seed: generatePrivateKey() }),
    bot,
    "Remind me of the code?",
  );
  await expect(page.getByRole("note")).toContainText("forsale.eth changed hands");
  await expect(page.getByRole("list", { name: "Requests" })).toContainText("New owner");
  await expect
    .poll(() => runner.output.stderr)
    .toContain(`--allow forsale.eth=${owner.address.toLowerCase()}`);
  await checkScreen(user, "new-owner");

  await user.button("Accept").click();
  await expect(user.message("I recall 0")).toHaveCount(2);
  await expect(page.getByRole("list", { name: "Requests" })).toBeHidden();
});
