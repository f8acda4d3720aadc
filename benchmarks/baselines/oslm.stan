// The OSLM written directly, with a parameter for each person's ability.
data {
  int n_people;
  int n_items;
  int n_components;
  array[n_people, n_items] int correct;
  matrix[n_items, n_components] W;
  matrix[n_items, n_components] V;
}
parameters {
  vector[n_components] alpha;
  vector[n_components] delta;
  vector[n_people] ability;
}
model {
  alpha ~ normal(0, 10);
  delta ~ normal(0, 10);
  ability ~ std_normal();
  vector[n_items] easiness = V * delta - W * alpha;
  for (person in 1:n_people) {
    correct[person] ~ bernoulli_logit(easiness + ability[person]);
  }
}
