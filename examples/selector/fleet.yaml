# A help desk. The lead passes each question to the one specialist that its Anima names.
# Edit router.md while this runs, and the next question follows the new rule.
#
#   hermes-console up
#   hermes-console ask --key .hermes/helpdesk.eth.key.json desk.helpdesk.eth "Why was I charged twice?"
backends:
  model:
    openai: http://127.0.0.1:11434/v1 # Ollama's address. Any chat-completions server will do.
    model: llama3.2 # The lead needs a model that can call tools.

agents:
  helpdesk.eth: { backend: model, anima: router.md, description: Finds the right specialist }
  billing.helpdesk.eth: { backend: model, anima: billing.md, description: Knows invoices and refunds }
  tech.helpdesk.eth: { backend: model, anima: tech.md, description: Knows errors and setup }

biomes:
  desk.helpdesk.eth:
    owner: helpdesk.eth
    goal: Answer customers' questions
    members: [billing.helpdesk.eth, tech.helpdesk.eth]
    team: { lead: helpdesk.eth, mode: delegate, deadline: 90 }
