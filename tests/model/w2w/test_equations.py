"""W2W against the paper's equations, written out again with plain NumPy, one user at a time."""

import math

import numpy as np
import pytest
import torch

from rarm.model.w2w.cells import Ablation, InteractionGRU, Matching, Scan

WIDTH, USERS = 3, 3
SPEAKERS = [0, 2, 1, 0]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def matrix(layer):
    return layer.weight.detach().numpy()


def equation_2(cell, u, state, other):
    W_r, W_p, W_z, W = np.split(matrix(cell.W), 4)
    U_r, U_p, U_z = np.split(matrix(cell.U_gates), 3)
    V_r, V_p, V_z = np.split(matrix(cell.V_gates), 3)
    r = sigmoid(W_r @ u + U_r @ state + V_r @ other)
    p = sigmoid(W_p @ u + U_p @ state + V_p @ other)
    z = sigmoid(W_z @ u + U_z @ state + V_z @ other)
    candidate = np.tanh(W @ u + matrix(cell.U) @ (r * state) + matrix(cell.V) @ (p * other))
    return z * state + (1 - z) * candidate


def algorithm_1(scan, utterances, users, attention):
    enhanced = []
    for u, speaker in zip(utterances, SPEAKERS, strict=True):
        listeners = [j for j in range(USERS) if j != speaker]
        query = np.concatenate([users[speaker], u])
        beta = {j: sigmoid(users[j] @ matrix(scan.W_p) @ query) for j in listeners}  # 3
        if not attention:
            beta = dict.fromkeys(listeners, 1 / len(listeners))  # 12
        addressee = sum(beta[j] * users[j] for j in listeners) / sum(beta.values())  # 4
        enhanced.append(equation_2(scan.utterance_gru, users[speaker], u, users.max(0)))  # 7
        updated = users.copy()
        updated[speaker] = equation_2(scan.speaker_gru, u, users[speaker], addressee)
        for j in listeners:  # 5 and 6
            updated[j] = equation_2(
                scan.listener_gru, beta[j] * u, users[j], beta[j] * users[speaker]
            )
        users = updated
    return np.array(enhanced), users


def run(scan, utterances, users, slots=USERS):
    speakers = torch.eye(slots)[SPEAKERS][None]
    present = (torch.arange(slots) < USERS).expand(1, len(SPEAKERS), slots)
    with torch.no_grad():
        return scan(utterances[None], speakers, present, users[None])


def test_equation_2_by_hand():
    cell = InteractionGRU(1)
    for parameter in cell.parameters():
        torch.nn.init.constant_(parameter, 0.5)
    # With u = 1, a = 2 and the other party at -1, every gate is sigmoid(0.5 + 1 - 0.5).
    gate = 1 / (1 + math.exp(-1))
    expected = gate * 2 + (1 - gate) * math.tanh(0.5 + gate - gate / 2)
    assert expected == pytest.approx(1.650139, abs=1e-3)
    assert cell(*torch.tensor([[1.0], [2.0], [-1.0]])).item() == pytest.approx(expected)


@pytest.mark.parametrize("attention", [True, False])
def test_the_scan_is_algorithm_1(attention):
    scan = Scan(WIDTH, Ablation(person_attention=attention))
    utterances, users = torch.randn(len(SPEAKERS), WIDTH), torch.randn(USERS, WIDTH)
    enhanced, last_users = algorithm_1(scan, utterances.numpy(), users.numpy(), attention)
    scanned = run(scan, utterances, users)
    assert scanned.utterances[0].numpy() == pytest.approx(enhanced, abs=1e-5)
    assert scanned.last_users[0].numpy() == pytest.approx(last_users, abs=1e-5)


def test_an_empty_slot_changes_nothing():
    scan = Scan(WIDTH)
    utterances, users = torch.randn(len(SPEAKERS), WIDTH), torch.randn(USERS, WIDTH)
    padded = run(scan, utterances, torch.cat([users, torch.full((1, WIDTH), 9.0)]), USERS + 1)
    plain = run(scan, utterances, users)
    torch.testing.assert_close(padded.utterances, plain.utterances)
    torch.testing.assert_close(padded.last_users[:, :USERS], plain.last_users)


def test_each_interaction_can_be_taken_out():
    utterances, users = torch.randn(len(SPEAKERS), WIDTH), torch.randn(USERS, WIDTH)
    fixed_users = run(Scan(WIDTH, Ablation(user_interaction=False)), utterances, users)
    fixed_utterances = run(Scan(WIDTH, Ablation(utterance_interaction=False)), utterances, users)
    assert fixed_users.last_users[0].equal(users)
    assert not fixed_users.utterances[0].equal(utterances)
    assert fixed_utterances.utterances[0].equal(utterances)
    assert not fixed_utterances.last_users[0].equal(users)


def test_matching_is_equation_9():
    matching = Matching(WIDTH)
    speaker, utterance, listener = inputs = torch.randn(3, WIDTH)
    a, u, candidate = inputs.numpy()
    q = np.tanh(matrix(matching.W_s) @ a + matrix(matching.W_u) @ u)
    score = matching(speaker[None, None], utterance[None, None], listener[None, None, None])
    assert score.item() == pytest.approx(candidate @ matrix(matching.W_m) @ q, abs=1e-6)
