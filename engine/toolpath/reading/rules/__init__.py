"""Rules that read a prompt into calls with finds. For "Could you refund Ada's last order?":

1. `search.clauses` splits the prompt into requests, and finds the verb of each: "refund".
2. `phrases` groups the other tokens into noun phrases: "Ada's", "last order".
3. `matching` gives the phrases to one tool's `parameters`. `order_id` gets a description: the last one, under Ada.
4. `finds` turns each description into the first find that plans.
5. `audit` tells the gate whether the request asks for that tool (see `verbs`), and which words were not used.
"""
