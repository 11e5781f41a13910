# A review board. Three reviewers answer by themselves, and the chair writes one verdict.
#
#   hermes-console up
#   hermes-console ask --key .hermes/review.eth.key.json board.review.eth "Shall we drop the staging server?"
backends:
  model:
    openai: http://127.0.0.1:11434/v1 # Ollama's address. Any chat-completions server will do.
    model: llama3.2

agents:
  review.eth: { backend: model, anima: chair.md, description: Chairs the board and writes its verdict }
  security.review.eth: { backend: model, anima: security.md, description: Reviews for security }
  cost.review.eth: { backend: model, anima: cost.md, description: Reviews for cost }
  users.review.eth: { backend: model, anima: users.md, description: Reviews for what users would notice }

biomes:
  board.review.eth:
    owner: review.eth
    goal: Decide whether a proposal should go ahead
    animus: board.md
    members: [security.review.eth, cost.review.eth, users.review.eth]
    team: { lead: review.eth, mode: quorum, deadline: 90 }
